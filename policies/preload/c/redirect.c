// Which paths are redirected, and where to.
#include "preload.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// musl has no versions.
extern void *dlvsym(void *handle, const char *name, const char *version) __attribute__((weak));

// ../src/lib.rs has the same table.
static const struct folder {
    const char *shared;
    const char *private;
} FOLDERS[] = {{"tmp", "tmp"}, {"var/tmp", "home/.var-tmp"}, {"dev/shm", "home/.dev-shm"}};

static word absent(word unused, ...) {
    (void)unused;
    errno = ENOSYS;
    return -1;
}

libc_function find_next(const char *name, const char *version) {
    int before = errno;
    // Before glibc 2.36, dlsym with RTLD_NEXT gives the oldest version of a function.
    void *found = version && dlvsym ? dlvsym(RTLD_NEXT, name, version) : NULL;
    found = found ? found : dlsym(RTLD_NEXT, name);
    errno = before;
    return found ? (libc_function)found : absent;
}

// This library is FOLDER/run/NAME, which a program cannot change by changing its environment.
char *in_run_folder(const char *name, char buffer[PATH_MAX]) {
    static const char *library;
    Dl_info ours;
    if (!library && dladdr((void *)absent, &ours)) library = ours.dli_fname;

    size_t length = library ? strlen(library) : 0;
    for (int slashes = 0; length > 0 && slashes < 2;) slashes += library[--length] == '/';
    char *end = length ? mempcpy(buffer, library, length) : buffer;
    strcpy(stpcpy(end, "/"), name);
    return buffer;
}

static bool ends_name(char next) { return next == '/' || next == '\0'; }

// Skips what stands between two names of a path: any number of `/` and `./`.
static const char *next_name(const char *path) {
    while (path[0] == '/' || (path[0] == '.' && ends_name(path[1]))) path++;
    return path;
}

// What follows `names` in `path`, or NULL if it does not start with them or leaves them at once.
static const char *after(const char *names, const char *path) {
    while (*names) {
        size_t length = strcspn(names, "/");
        path = next_name(path);
        if (strncmp(path, names, length) != 0 || !ends_name(path[length])) return NULL;
        path += length;
        names = next_name(names + length);
    }

    const char *name = next_name(path);
    bool leaves = name[0] == '.' && name[1] == '.' && ends_name(name[2]);
    return leaves ? NULL : path;
}

// Whether the working directory is `/` followed by the first `length` bytes of `folder`.
static bool works_in(const char *folder, size_t length) {
    char directory[8];
    int before = errno;
    bool is_short = getcwd(directory, sizeof directory) != NULL;
    errno = before;
    return is_short && strlen(directory) == 1 + length && strncmp(directory + 1, folder, length) == 0;
}

// What follows `folder` in `path`, or NULL if it does not lie there. `mkdir -p`, for one, gets there a name at a time.
static const char *below(const char *folder, const char *path) {
    const char *rest = after(folder, path);
    if (path[0] == '/' || (rest && works_in(folder, 0))) return rest;

    const char *last = strchr(folder, '/');
    rest = last ? after(last + 1, path) : NULL;
    return rest && works_in(folder, (size_t)(last - folder)) ? rest : NULL;
}

static const struct folder *folder_of(const char *path) {
    for (size_t index = 0; path && index < sizeof FOLDERS / sizeof *FOLDERS; index++) {
        if (below(FOLDERS[index].shared, path)) return &FOLDERS[index];
    }
    return NULL;
}

bool is_redirected(const char *path) { return folder_of(path) != NULL; }

const char *redirect(const char *path, char buffer[PATH_MAX]) {
    const struct folder *folder = folder_of(path);
    const char *rest = folder ? below(folder->shared, path) : NULL;
    if (!rest) return path;

    // Made on use, so that a run which empties its home still has it.
    int before = errno;
    NEXT(mkdir, NULL)((word)in_run_folder(folder->private, buffer), S_IRWXU);
    errno = before;

    // A path that is too long goes to the kernel as it is, and is refused there.
    return strlen(buffer) + strlen(rest) < PATH_MAX ? strcat(buffer, rest) : path;
}
