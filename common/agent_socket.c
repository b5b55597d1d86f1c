#include "common/agent_socket.h"

#include "common/cleanup.h"
#include "common/run_folder.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define BACKLOG 1024

static struct sockaddr_un address_of(int64_t job_id)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, JOBS_FOLDER "/%" PRId64, job_id);
    return address;
}

enum agent_presence agent_socket_find(int64_t job_id)
{
    struct stat status;
    if (lstat(address_of(job_id).sun_path, &status) < 0)
        return AGENT_IS_ABSENT;
    return S_ISSOCK(status.st_mode) ? AGENT_HAS_SOCKET : AGENT_IS_UNWANTED;
}

static int fail_and_close(int fd)
{
    int cause = errno;
    cleanup_fd(&fd);
    errno = cause;
    return -1;
}

int agent_socket_listen(int64_t job_id)
{
    struct sockaddr_un address = address_of(job_id);
    unlink(address.sun_path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && bind(fd, (struct sockaddr *)&address, sizeof address) == 0 &&
                   listen(fd, BACKLOG) == 0
               ? fd
               : fail_and_close(fd);
}

int agent_socket_connect(int64_t job_id)
{
    struct sockaddr_un address = address_of(job_id);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0
               ? fd
               : fail_and_close(fd);
}

void agent_socket_mark_unwanted(int64_t job_id)
{
    make_run_folder(JOBS_FOLDER);
    agent_socket_remove(job_id);
    mknod(address_of(job_id).sun_path, S_IFREG | 0600, 0);
}

void agent_socket_remove(int64_t job_id)
{
    unlink(address_of(job_id).sun_path);
}

uint64_t agent_socket_identity(int64_t job_id)
{
    struct stat status;
    /* A bound socket keeps its inode in use, so no later file can have the same number. */
    return lstat(address_of(job_id).sun_path, &status) < 0 ? 0 : status.st_ino;
}

union passed {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

bool agent_socket_send(int fd, const json_t *message, int passed_fd)
{
    AUTO_FREE char *text = json_dumps(message, JSON_COMPACT);
    if (!text)
        return false;
    union passed passed = {.room = {0}};
    struct msghdr packet = {.msg_iov = &(struct iovec){text, strlen(text)}, .msg_iovlen = 1};
    if (passed_fd >= 0) {
        packet.msg_control = &passed;
        packet.msg_controllen = sizeof passed;
        passed.header.cmsg_len = CMSG_LEN(sizeof passed_fd);
        passed.header.cmsg_level = SOL_SOCKET;
        passed.header.cmsg_type = SCM_RIGHTS;
        memcpy(passed.room + CMSG_LEN(0), &passed_fd, sizeof passed_fd);
    }
    return sendmsg(fd, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

json_t *agent_socket_receive(int fd, int *passed_fd)
{
    ssize_t length = recv(fd, NULL, 0, MSG_PEEK | MSG_TRUNC | MSG_DONTWAIT);
    AUTO_FREE char *text = length > 0 ? malloc((size_t)length) : NULL;
    union passed passed;
    struct msghdr packet = {.msg_iov = &(struct iovec){text, (size_t)length},
                            .msg_iovlen = 1,
                            .msg_control = &passed,
                            .msg_controllen = passed_fd ? sizeof passed : 0};
    if (!text || recvmsg(fd, &packet, MSG_CMSG_CLOEXEC | MSG_DONTWAIT) != length)
        return NULL;
    if (passed_fd && packet.msg_controllen >= CMSG_LEN(sizeof *passed_fd))
        memcpy(passed_fd, passed.room + CMSG_LEN(0), sizeof *passed_fd);
    return json_loadb(text, (size_t)length, 0, NULL);
}
