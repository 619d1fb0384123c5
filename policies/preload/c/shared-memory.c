// Shared memory and named semaphores, backed by files in the run's own /dev/shm, where they are measured. The kernel
// refuses a run the anonymous kinds, and libc would look in the machine's /dev/shm.
#include "preload.h"

#include <fcntl.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define FOLDER "/dev/shm"
enum { LONGEST_PATH = sizeof FOLDER "/sem." + NAME_MAX };

// Maps `length` bytes of `file`, which it closes.
static void *map_and_close(int file, void *address, size_t length, int protection, int flags) {
    if (file < 0) return MAP_FAILED;
    void *mapped = (void *)NEXT(mmap, NULL)((word)address, length, protection, flags, file, (off_t)0);
    int failure = errno;
    close(file);
    errno = failure;
    return mapped;
}

static void *map_zeros(void *address, size_t length, int protection, int flags) {
    // A file past this limit would end the process with a signal.
    struct rlimit largest;
    if (getrlimit(RLIMIT_FSIZE, &largest) != 0 || length > largest.rlim_cur) return errno = ENOMEM, MAP_FAILED;

    int file = open_unnamed(FOLDER, O_CLOEXEC);
    if (file >= 0 && ftruncate(file, (off_t)length) != 0) {
        close(file);
        return errno = ENOMEM, MAP_FAILED;
    }
    return map_and_close(file, address, length, protection, flags & ~MAP_ANONYMOUS);
}

REPLACE(void *, mmap, void *address, size_t length, int protection, int flags, int file, off_t offset) {
    if (flags & MAP_SHARED && flags & MAP_ANONYMOUS) return map_zeros(address, length, protection, flags);
    return (void *)NEXT(mmap, NULL)((word)address, length, protection, flags, file, offset);
}

REPLACE(void *, mmap64, void *address, size_t length, int protection, int flags, int file, off_t offset) {
    return replace_mmap(address, length, protection, flags, file, offset);
}

REPLACE(int, memfd_create, const char *name, unsigned flags) {
    (void)name;
    // A file cannot be sealed. A program that asks for seals has another way for kernels without this call.
    if (flags & ~MFD_CLOEXEC) return errno = ENOSYS, -1;
    return open_unnamed(FOLDER, flags & MFD_CLOEXEC ? O_CLOEXEC : 0);
}

// Writes the path of the object called `name`, or sets errno and returns false.
static bool path_of(const char *prefix, const char *name, char path[LONGEST_PATH]) {
    name += strspn(name, "/");
    if (!*name || strchr(name, '/')) return errno = EINVAL, false;
    if (strlen(prefix) + strlen(name) > NAME_MAX) return errno = ENAMETOOLONG, false;
    strcpy(stpcpy(stpcpy(path, FOLDER "/"), prefix), name);
    return true;
}

REPLACE(int, shm_open, const char *name, int flags, mode_t mode) {
    char path[LONGEST_PATH];
    return path_of("", name, path) ? open(path, flags | O_NOFOLLOW | O_CLOEXEC, mode) : -1;
}

REPLACE(int, shm_unlink, const char *name) {
    char path[LONGEST_PATH];
    return path_of("", name, path) ? unlink(path) : -1;
}

static sem_t *map_semaphore(int file) {
    void *mapped = map_and_close(file, NULL, sizeof(sem_t), PROT_READ | PROT_WRITE, MAP_SHARED);
    return mapped == MAP_FAILED ? SEM_FAILED : mapped;
}

// The semaphore is written under another name first, so that nobody opens one that has no value yet.
static sem_t *create_semaphore(const char *path, unsigned value) {
    sem_t initial = {0};
    if (sem_init(&initial, true, value) != 0) return SEM_FAILED;

    char draft[] = FOLDER "/.semaphore-XXXXXX";
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return SEM_FAILED;
    bool named = write(file, &initial, sizeof initial) == sizeof initial && link(draft, path) == 0;
    int failure = errno;
    unlink(draft);

    if (named) return map_semaphore(file);
    close(file);
    return errno = failure, SEM_FAILED;
}

// Every process of a run has one account, so `mode` changes nothing.
REPLACE(sem_t *, sem_open, const char *name, int flags, mode_t mode, unsigned value) {
    (void)mode;
    char path[LONGEST_PATH];
    if (!path_of("sem.", name, path)) return SEM_FAILED;

    if (flags & O_CREAT) {
        sem_t *created = create_semaphore(path, value);
        if (created != SEM_FAILED || errno != EEXIST || flags & O_EXCL) return created;
    }
    return map_semaphore(open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC));
}

REPLACE(int, sem_close, sem_t *semaphore) { return munmap(semaphore, sizeof *semaphore); }

REPLACE(int, sem_unlink, const char *name) {
    char path[LONGEST_PATH];
    return path_of("sem.", name, path) ? unlink(path) : -1;
}
