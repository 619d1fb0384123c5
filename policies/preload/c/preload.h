// What the library's files share.
//
// The library is loaded into other people's programs, linked against glibc or musl, and its functions may be called
// between vfork and exec, or by an allocator that is starting up. So a redirection allocates nothing.
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <stdbool.h>

// Defines the function that a program gets when it calls `name`. It has another name in C, so that the declarations
// in libc's headers, which differ from one libc to the next, do not apply to it.
#define REPLACE(type, name, ...)                                                                                       \
    __attribute__((visibility("default"))) type replace_##name(__VA_ARGS__) __asm__(#name);                            \
    type replace_##name(__VA_ARGS__)

// On 64-bit Linux each pointer or integer argument travels in one register, so one type serves for passing on any.
typedef long word;
typedef word (*libc_function)(word, ...);

// libc's own `name`. `version` is needed where glibc has an older function of that name too, and is otherwise NULL.
#define NEXT(name, version)                                                                                            \
    ({                                                                                                                 \
        static libc_function found;                                                                                    \
        found ? found : (found = find_next(#name, version));                                                           \
    })
libc_function find_next(const char *name, const char *version);

// Writes the path of `name` in the run's folder into `buffer`.
char *in_run_folder(const char *name, char buffer[PATH_MAX]);

// Whether `path`, which may start from the working directory, lies in a folder that is private to the run.
bool is_redirected(const char *path);

// Where `path` really is: in `buffer` if it is redirected, and otherwise `path` itself.
const char *redirect(const char *path, char buffer[PATH_MAX]);

// Opens a new, empty file in `folder` and removes its name. `flags` is 0 or O_CLOEXEC.
int open_unnamed(const char *folder, int flags);
