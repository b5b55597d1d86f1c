#include "common/nested_sbatch.h"

#include "common/cleanup.h"

#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The least that net.unix.max_dgram_qlen lets wait, by default. */
#define QUEUE_LENGTH 10

static struct sockaddr_un address_of(int64_t job_id)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "retryd-sbatch-%" PRId64, job_id);
    return address;
}

static int open_socket(void)
{
    return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

void nested_sbatch_tell(int64_t job_id)
{
    struct sockaddr_un address = address_of(job_id);
    AUTO_CLOSE int fd = open_socket();
    sendto(fd, "", 0, 0, (struct sockaddr *)&address, sizeof address);
}

int nested_sbatch_listen(int64_t job_id)
{
    struct sockaddr_un address = address_of(job_id);
    int fd = open_socket();
    if (setsockopt(fd, SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    cleanup_fd(&fd);
    return -1;
}

bool nested_sbatch_was_told(int fd, int64_t uid)
{
    for (int count = 0; count < QUEUE_LENGTH; count++) {
        /* With room for the credentials alone, no descriptor can be passed to us. */
        union {
            struct cmsghdr header;
            char bytes[CMSG_SPACE(sizeof(struct ucred))];
        } control = {0};
        struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
        struct ucred sender;
        if (recvmsg(fd, &message, 0) < 0)
            return false;
        memcpy(&sender, CMSG_DATA(&control.header), sizeof sender);
        if (sender.uid == uid)
            return true;
    }
    /* Strangers have filled the queue, so the job's own word may have been dropped. */
    return true;
}
