// The functions of libc that take the path of a file. libc's calls to its own functions cannot be replaced, so each
// one that programs call is listed.
#include "preload.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#define ARGUMENTS word a, word b, word c, word d, word e, word f

// Which of a function's arguments are paths. With AT, each that is relative starts from the descriptor before it. With
// LINK, the first is the target of a link, and starts from the link.
enum { FIRST = 1, SECOND = 2, THIRD = 4, FOURTH = 8, AT = 16, LINK = 32 };

static bool needs_redirecting(int paths, int index, word previous, word argument) {
    const char *path = (const char *)argument;
    if (!(paths & 1 << index) || !path) return false;
    bool starts_elsewhere = index == 0 ? paths & LINK : paths & AT && (int)previous != AT_FDCWD;
    return (path[0] == '/' || !starts_elsewhere) && is_redirected(path);
}

static bool any_needs_redirecting(int paths, word a, word b, word c, word d) {
    return needs_redirecting(paths, 0, 0, a) || needs_redirecting(paths, 1, a, b) ||
           needs_redirecting(paths, 2, b, c) || needs_redirecting(paths, 3, c, d);
}

// No function has more than two paths.
static void redirect_all(int paths, word arguments[4], char buffers[2][PATH_MAX]) {
    for (int index = 0, used = 0; index < 4 && used < 2; index++) {
        if (needs_redirecting(paths, index, index ? arguments[index - 1] : 0, arguments[index])) {
            arguments[index] = (word)redirect((const char *)arguments[index], buffers[used++]);
        }
    }
}

__attribute__((noinline)) static word call_redirected(libc_function next, int paths, ARGUMENTS) {
    char buffers[2][PATH_MAX];
    word first[] = {a, b, c, d};
    redirect_all(paths, first, buffers);
    return next(first[0], first[1], first[2], first[3], e, f);
}

// A call with no redirected path is passed on by a jump. It then takes no stack, and dlopen sees its real caller.
#define VERSIONED(name, version, paths)                                                                                \
    REPLACE(word, name, ARGUMENTS) {                                                                                   \
        libc_function next = NEXT(name, version);                                                                      \
        if (any_needs_redirecting(paths, a, b, c, d)) return call_redirected(next, paths, a, b, c, d, e, f);           \
        return next(a, b, c, d, e, f);                                                                                 \
    }
#define PATHS(name, paths) VERSIONED(name, NULL, paths)
#define PATHS_AND_64(name, paths) PATHS(name, paths) PATHS(name##64, paths)

// Opening.
PATHS_AND_64(open, FIRST)
PATHS_AND_64(openat, SECOND | AT)
PATHS_AND_64(creat, FIRST)
PATHS_AND_64(fopen, FIRST)
PATHS_AND_64(freopen, FIRST)
PATHS(chdir, FIRST)
PATHS(dlopen, FIRST)
PATHS(inotify_add_watch, SECOND)
PATHS(posix_spawn_file_actions_addchdir_np, SECOND)
PATHS(posix_spawn_file_actions_addopen, THIRD)

// Looking.
PATHS_AND_64(stat, FIRST)
PATHS_AND_64(lstat, FIRST)
PATHS_AND_64(fstatat, SECOND | AT)
PATHS_AND_64(statfs, FIRST)
PATHS_AND_64(statvfs, FIRST)
PATHS(statx, SECOND | AT)
PATHS(access, FIRST)
PATHS(eaccess, FIRST)
PATHS(euidaccess, FIRST)
PATHS(faccessat, SECOND | AT)
PATHS(pathconf, FIRST)
PATHS(readlink, FIRST)
PATHS(readlinkat, SECOND | AT)
PATHS(canonicalize_file_name, FIRST)
PATHS(getxattr, FIRST)
PATHS(lgetxattr, FIRST)
PATHS(listxattr, FIRST)
PATHS(llistxattr, FIRST)
VERSIONED(realpath, "GLIBC_2.3", FIRST)
VERSIONED(glob, "GLIBC_2.27", FIRST)
VERSIONED(glob64, "GLIBC_2.27", FIRST)
VERSIONED(nftw, "GLIBC_2.3.3", FIRST)
VERSIONED(nftw64, "GLIBC_2.3.3", FIRST)

// Making, moving and removing. The kernel follows a link by itself, so a link's target is redirected too.
PATHS(mkdir, FIRST)
PATHS(mkdirat, SECOND | AT)
PATHS(mkfifo, FIRST)
PATHS(mkfifoat, SECOND | AT)
PATHS(mknod, FIRST)
PATHS(mknodat, SECOND | AT)
PATHS(link, FIRST | SECOND)
PATHS(linkat, SECOND | FOURTH | AT)
PATHS(symlink, FIRST | SECOND | LINK)
PATHS(symlinkat, FIRST | THIRD | AT | LINK)
PATHS(rename, FIRST | SECOND)
PATHS(renameat, SECOND | FOURTH | AT)
PATHS(renameat2, SECOND | FOURTH | AT)
PATHS(remove, FIRST)
PATHS(rmdir, FIRST)
PATHS(unlink, FIRST)
PATHS(unlinkat, SECOND | AT)

// Changing.
PATHS_AND_64(truncate, FIRST)
PATHS(chmod, FIRST)
PATHS(lchmod, FIRST)
PATHS(fchmodat, SECOND | AT)
PATHS(chown, FIRST)
PATHS(lchown, FIRST)
PATHS(fchownat, SECOND | AT)
PATHS(utime, FIRST)
PATHS(utimes, FIRST)
PATHS(lutimes, FIRST)
PATHS(futimesat, SECOND | AT)
PATHS(utimensat, SECOND | AT)

// What those calls become under _FORTIFY_SOURCE, and in a program built for a glibc before 2.33.
PATHS(__open_2, FIRST)
PATHS(__open64_2, FIRST)
PATHS(__openat_2, SECOND | AT)
PATHS(__openat64_2, SECOND | AT)
PATHS(__readlink_chk, FIRST)
PATHS(__readlinkat_chk, SECOND | AT)
PATHS(__realpath_chk, FIRST)
PATHS_AND_64(__xstat, SECOND)
PATHS_AND_64(__lxstat, SECOND)
PATHS_AND_64(__fxstatat, THIRD | AT)
PATHS(__xmknod, SECOND)

__attribute__((noinline)) static word syscall_redirected(libc_function next, int paths, word number, ARGUMENTS) {
    char buffers[2][PATH_MAX];
    word first[] = {a, b, c, d};
    redirect_all(paths, first, buffers);
    return next(number, first[0], first[1], first[2], first[3], e, f);
}

// Node, among others, makes the newer calls by number.
REPLACE(word, syscall, word number, ARGUMENTS) {
    libc_function next = NEXT(syscall, NULL);
    int paths = number == SYS_statx || number == SYS_openat ? SECOND | AT : 0;
    if (number == SYS_renameat2) paths = SECOND | FOURTH | AT;
    return paths ? syscall_redirected(next, paths, number, a, b, c, d, e, f) : next(number, a, b, c, d, e, f);
}

// Gives the caller's `template` the letters that libc chose for its redirected copy. Both end alike.
static void fill_template(char *template, const char *filled) {
    char *name = strrchr(template, '/');
    if (name && filled != template) memcpy(name, filled + strlen(filled) - strlen(name), strlen(name));
}

#define TEMPLATE(name)                                                                                                 \
    REPLACE(word, name, char *template, word b, word c) {                                                              \
        char buffer[PATH_MAX];                                                                                         \
        const char *redirected = redirect(template, buffer);                                                           \
        word result = NEXT(name, NULL)((word)redirected, b, c);                                                        \
        fill_template(template, redirected);                                                                           \
        return result == (word)buffer ? (word)template : result;                                                       \
    }
TEMPLATE(mkdtemp)
TEMPLATE(mkstemp)
TEMPLATE(mkstemp64)
TEMPLATE(mkstemps)
TEMPLATE(mkstemps64)
TEMPLATE(mkostemp)
TEMPLATE(mkostemp64)
TEMPLATE(mkostemps)
TEMPLATE(mkostemps64)

int open_unnamed(const char *folder, int flags) {
    char path[32];
    strcpy(stpcpy(path, folder), "/.unnamed-XXXXXX");
    int file = mkostemp(path, flags);
    if (file >= 0) unlink(path);
    return file;
}

REPLACE(FILE *, tmpfile, void) {
    int file = open_unnamed("/tmp", 0);
    return file < 0 ? NULL : fdopen(file, "w+");
}

REPLACE(FILE *, tmpfile64, void) { return replace_tmpfile(); }

// Calls bind or connect with the path of a Unix socket redirected.
static int at_address(libc_function next, int socket, const struct sockaddr_un *address, socklen_t length) {
    const size_t start = offsetof(struct sockaddr_un, sun_path);
    char path[sizeof address->sun_path + 1] = {0}, buffer[PATH_MAX];
    if (address && length > start && length <= sizeof *address && address->sun_family == AF_UNIX) {
        memcpy(path, address->sun_path, length - start);
    }
    if (!is_redirected(path)) return (int)next(socket, address, length);

    struct sockaddr_un redirected = {.sun_family = AF_UNIX};
    const char *real = redirect(path, buffer);
    if (strlen(real) >= sizeof redirected.sun_path) return errno = ENAMETOOLONG, -1;
    strcpy(redirected.sun_path, real);
    return (int)next(socket, &redirected, sizeof redirected);
}

REPLACE(int, bind, int socket, const struct sockaddr_un *address, socklen_t length) {
    return at_address(NEXT(bind, NULL), socket, address, length);
}

REPLACE(int, connect, int socket, const struct sockaddr_un *address, socklen_t length) {
    return at_address(NEXT(connect, NULL), socket, address, length);
}

// Landlock cannot let a run list `/` without letting it list all that is below. So `/` is listed from a folder that
// holds the usual names, as far as the machine has them. Says whether `path` is `/`, and puts that folder in `buffer`.
static bool make_root_listing(const char *path, char buffer[PATH_MAX]) {
    static const char *const NAMES[] = {"/bin",  "/dev",  "/etc", "/lib", "/lib64", "/nix",
                                        "/proc", "/sbin", "/sys", "/tmp", "/usr",   "/var"};
    int before = errno;
    struct statx found, root;
    bool is_root = syscall(SYS_statx, AT_FDCWD, path, 0, STATX_INO, &found) == 0 &&
                   syscall(SYS_statx, AT_FDCWD, "/", 0, STATX_INO, &root) == 0 && found.stx_ino == root.stx_ino &&
                   found.stx_dev_major == root.stx_dev_major && found.stx_dev_minor == root.stx_dev_minor;
    if (is_root) mkdir(in_run_folder("home/.root", buffer), S_IRWXU);
    for (size_t index = 0; is_root && index < sizeof NAMES / sizeof *NAMES; index++) {
        if (access(NAMES[index], F_OK) == 0) mkdir(strcat(in_run_folder("home/.root", buffer), NAMES[index]), S_IRWXU);
    }
    errno = before;
    in_run_folder("home/.root", buffer);
    return is_root;
}

#define LISTING(type, name, failure)                                                                                   \
    REPLACE(type, name, const char *path, word b, word c, word d) {                                                    \
        char buffer[PATH_MAX];                                                                                         \
        libc_function next = NEXT(name, NULL);                                                                         \
        type result = (type)next((word)redirect(path, buffer), b, c, d);                                               \
        bool is_root = result == failure && errno == EACCES && make_root_listing(path, buffer);                        \
        return is_root ? (type)next((word)buffer, b, c, d) : result;                                                   \
    }
LISTING(void *, opendir, NULL)
LISTING(int, scandir, -1)
LISTING(int, scandir64, -1)
