/* What an attempt is known to have done with one file. The eBPF programs share this. */
#pragma once

enum file_flag {
    FILE_MADE = 1 << 0,
    FILE_APPENDED = 1 << 1,
    FILE_UPDATED = 1 << 2,   /* opened so that what it held stays, as a database is */
    FILE_REPLACED = 1 << 3,  /* truncated, or another file was put in its place */
    FILE_WAS_READ = 1 << 4,  /* by the job, before it was replaced or removed */
    FILE_EXCLUSIVE = 1 << 5, /* made by a call that fails if the name is taken */
    FILE_REMOVED = 1 << 6,
    FILE_SHARED = 1 << 7, /* a process that is not the job's has opened it for writing */
    FILE_IS_FOLDER = 1 << 8,
    FILE_IS_INTERNAL = 1 << 9, /* it has no path that the job could name */
    FILE_REOPENED = 1 << 10,

    /* The agent adds these. */
    FILE_IS_OURS = 1 << 11, /* the job was seen to do it; without this, it only changed meanwhile */
    FILE_HALF_WRITTEN = 1 << 12,
    FILE_MAY_BE_SHARED = 1 << 13,
    FILE_IS_MISSING = 1 << 14,
    FILE_IS_UNCHANGED = 1 << 15,
    FILE_IS_DATABASE = 1 << 16,
    FILE_IS_OUTSIDE = 1 << 17,    /* the working folder */
    FILE_IS_UNPROVEN = 1 << 18,   /* it was there before, and may have been read and rewritten */
    FILE_HAS_NEIGHBOUR = 1 << 19, /* another job may yet open it */
    FILE_IS_CLAIM = 1 << 20,      /* a script made it in a way that fails if it is there */
};
