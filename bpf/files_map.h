/* What bpf/files.bpf.h shares with the agent. A change needs a new number in WITNESS_FOLDER. */
#pragma once

#include "common/file_flags.h"

#include <linux/types.h>

#define TRACKED_FILES_MAX 8192
#define TRACKED_FAILURES 16
#define READ_WORDS 4096
#define NAMES_BYTES 640
#define NAME_BYTES 256

/* In the map "file_jobs", under a job's id. The times are on the steady clock. */
struct tracked_job {
    __u64 count;
    __u64 has_overflowed;
    __u64 lost_ns; /* when it first lost a process for memory, or 0 */
    __u64 failure_count;
    struct process_failure {
        __u64 time_ns;
        __u64 pid;
    } failures[TRACKED_FAILURES]; /* the latest processes that ended with any status but 0 */
    __u64 read_bits[READ_WORDS];  /* a Bloom filter of the inodes that it has opened to read */
};

/* The key of the map "files": a job's files are numbered from 0. */
struct file_number {
    __u32 job_id;
    __u32 number;
};

/* The key of the map "inodes", whose value is a file_number. */
struct inode_key {
    __u64 inode;
    __u32 device;
    __u32 job_id; /* 0 for the first job that wrote to the file */
};

struct tracked_file {
    struct inode_key key;
    __u64 flags;
    __u64 found_bytes;
    __u64 found_written_ns; /* its mtime */
    __u64 opened_ns;
    __s64 open_count;
    __u64 closed_ns;
    __u64 closed_bytes;
    __u64 closer_pid;
    char program[16]; /* that first opened it */
    __u64 names_length;
    char names[NAMES_BYTES + NAME_BYTES]; /* its own, then each folder's up to the root */
};
