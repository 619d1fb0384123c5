/* Preloaded into the supervisor, this stands between it and one file system.
 *
 * DISK_DEVICE   the st_dev of that file system
 * DISK_RECORD   a folder. Each write or sync adds a line to `calls` there. The Nth sync that succeeds leaves what it
 *               made durable in `N`, and its inode in a line of `syncs`
 * DISK_EARLY    a file whose unsynced content is also left, in `N.early`
 * DISK_FAIL_AT  the number of the one write or sync that fails
 * DISK_NO_SYNC  if set, syncs succeed and do nothing
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
static long calls, syncs;

static long setting(const char *name) {
    const char *value = getenv(name);
    return value ? atol(value) : -1;
}

static int open_record(const char *name) {
    char path[4096];
    const char *folder = getenv("DISK_RECORD");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : ".", name);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0) abort();
    return fd;
}

static bool is_watched(int fd, struct stat *found) {
    return fstat(fd, found) == 0 && (long)found->st_dev == setting("DISK_DEVICE") &&
           (S_ISREG(found->st_mode) || S_ISDIR(found->st_mode));
}

/* Counts a call on the watched file system, and says whether it is the one to fail. */
static bool fails(int fd, const char *call) {
    struct stat found;
    if (!is_watched(fd, &found)) return false;

    pthread_mutex_lock(&one_at_a_time);
    long number = ++calls;
    int record = open_record("calls");
    dprintf(record, "%s\n", call);
    close(record);
    pthread_mutex_unlock(&one_at_a_time);

    if (number != setting("DISK_FAIL_AT")) return false;
    errno = number % 2 ? EIO : ENOSPC;
    return true;
}

static void copy_content(int from, int to) {
    char buffer[1 << 14];
    ssize_t count;
    for (off_t at = 0; (count = pread(from, buffer, sizeof buffer, at)) > 0; at += count) {
        if (syscall(SYS_write, to, buffer, count) != count) abort();
    }
}

static void copy_file(const char *path, int to) {
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0) return;
    copy_content(from, to);
    close(from);
}

static void copy_listing(const char *path, int to) {
    DIR *folder = opendir(path);
    if (!folder) abort();
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat found;
        if (fstatat(dirfd(folder), entry->d_name, &found, AT_SYMLINK_NOFOLLOW) == 0) {
            dprintf(to, "%lu %u %s\n", (unsigned long)found.st_ino, found.st_mode, entry->d_name);
        }
    }
    closedir(folder);
}

static void record_sync(int fd, const struct stat *found) {
    char path[64], name[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    snprintf(name, sizeof name, "%ld", ++syncs);
    int record = open_record(name);
    /* Closing a second descriptor of a database would drop SQLite's locks, so one that can be read is used as it is. */
    if (S_ISDIR(found->st_mode)) copy_listing(path, record);
    else if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY) copy_file(path, record);
    else copy_content(fd, record);
    close(record);

    const char *early = getenv("DISK_EARLY");
    snprintf(name, sizeof name, "%ld.early", syncs);
    record = open_record(name);
    if (early) copy_file(early, record);
    close(record);

    record = open_record("syncs");
    dprintf(record, "%lu\n", (unsigned long)found->st_ino);
    close(record);
}

int fsync(int fd) {
    struct stat found;
    if (fails(fd, "sync")) return -1;
    if (is_watched(fd, &found) && !getenv("DISK_NO_SYNC")) {
        pthread_mutex_lock(&one_at_a_time);
        record_sync(fd, &found);
        pthread_mutex_unlock(&one_at_a_time);
    }
    return 0;
}

int fdatasync(int fd) { return fsync(fd); }

ssize_t write(int fd, const void *bytes, size_t count) {
    return fails(fd, "write") ? -1 : syscall(SYS_write, fd, bytes, count);
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t at) {
    return fails(fd, "write") ? -1 : syscall(SYS_pwrite64, fd, bytes, count, at);
}

ssize_t pwrite(int fd, const void *bytes, size_t count, off_t at) { return pwrite64(fd, bytes, count, at); }
