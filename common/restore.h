/*
 * How the plugin starts retryd-restore, twice, in place of a script that has a snapshot:
 *
 *   retryd-restore init SOCKET UID GID GROUP...
 *       As root, forked from the task, with no environment.
 *   retryd-restore task SOCKET PAGE FOLDER SCRIPT...
 *       As the task itself, and so as the owner.
 *
 * SOCKET is a descriptor of the pair that joins the two, and PAGE that of the struct task_page.
 */
#pragma once

#define RESTORE_PROCESS_NAME "retryd-restore"
#define RESTORE_AS_INIT "init"
#define RESTORE_AS_TASK "task"
