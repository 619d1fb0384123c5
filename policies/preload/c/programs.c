// Starting a program whose file, or whose interpreter, is in a redirected folder: a compiler's output in /tmp, or the
// scripts of a Python environment that was made there.
#include "preload.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// As much of a script as the kernel reads for its `#!` line.
enum { FIRST_LINE = 256 };

// How a program is to be started.
struct start {
    // Whether a name without `/` is looked for on the PATH, and a file of no known format is given to the shell.
    bool searches;
    char *const *environment;
    // The rest is for posix_spawn. Without it, the program takes this process's place.
    bool spawns;
    pid_t *child;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

// Returns 0, or the error's number.
static int start_as_given(const struct start *how, const char *file, char *const arguments[]) {
    if (how->spawns) {
        libc_function spawn = how->searches ? NEXT(posix_spawnp, "GLIBC_2.15") : NEXT(posix_spawn, "GLIBC_2.15");
        return (int)spawn((word)how->child, file, how->actions, how->attributes, arguments, how->environment);
    }
    (how->searches ? NEXT(execvpe, NULL) : NEXT(execve, NULL))((word)file, arguments, how->environment);
    return errno;
}

// libc's own search would pass over the redirected folders of the PATH.
static const char *search(const char *name, char buffer[PATH_MAX]) {
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        size_t length = strcspn(folders, ":");
        if (length + strlen(name) + sizeof "./" <= PATH_MAX) {
            strcpy(stpcpy(length ? mempcpy(buffer, folders, length) : stpcpy(buffer, "."), "/"), name);
            // A folder passes the first test too, and only a folder passes the second.
            if (access(buffer, X_OK) == 0) {
                int folder = open(buffer, O_PATH | O_DIRECTORY | O_CLOEXEC);
                if (folder < 0) return buffer;
                close(folder);
            }
        }
        folders += length + (folders[length] == ':');
    }
    return name;
}

// Splits the `#!` line of `script` as the kernel does. Returns the interpreter, or NULL, and its one argument, if any.
static char *interpreter_of(const char *script, char line[FIRST_LINE], char **argument) {
    int file = open(script, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return NULL;
    ssize_t length = read(file, line, FIRST_LINE - 1);
    close(file);
    if (length < 2 || line[0] != '#' || line[1] != '!') return NULL;

    line[length] = '\0';
    char *end = line + strcspn(line, "\n");
    while (end[-1] == ' ' || end[-1] == '\t') end--;
    *end = '\0';

    char *interpreter = line + 2 + strspn(line + 2, " \t");
    char *after = interpreter + strcspn(interpreter, " \t");
    *argument = *after ? after + strspn(after, " \t") : NULL;
    *after = '\0';
    return interpreter;
}

// The kernel looks for a script's interpreter by itself, and so in the machine's /tmp.
static int start_script(const struct start *how, const char *script, char *const arguments[], int failure) {
    char line[FIRST_LINE], buffer[PATH_MAX], *argument = NULL;
    char *interpreter = access(script, X_OK) == 0 ? interpreter_of(script, line, &argument) : NULL;
    if (!is_redirected(interpreter)) return failure;

    size_t count = 0;
    while (arguments && arguments[count]) count++;
    char *longer[count + 4], **next = longer;
    *next++ = interpreter;
    if (argument) *next++ = argument;
    *next++ = (char *)script;
    for (size_t index = 1; index < count; index++) *next++ = arguments[index];
    *next = NULL;
    return start_as_given(how, redirect(interpreter, buffer), longer);
}

static int start(const struct start *how, const char *name, char *const arguments[]) {
    char found[PATH_MAX], buffer[PATH_MAX];
    const char *file = how->searches && name && *name && !strchr(name, '/') ? search(name, found) : name;
    int failure = start_as_given(how, redirect(file, buffer), arguments);
    if (failure == ENOENT || failure == EACCES) failure = start_script(how, file, arguments, failure);
    // The kernel may refuse a file that the search found, and libc then goes on to the next folder.
    bool goes_on = file == found && (failure == ENOENT || failure == EACCES);
    return goes_on ? start_as_given(how, name, arguments) : failure;
}

static int execute(bool searches, const char *name, char *const arguments[], char *const environment[]) {
    errno = start(&(struct start){.searches = searches, .environment = environment}, name, arguments);
    return -1;
}

REPLACE(int, execve, const char *file, char *const arguments[], char *const environment[]) {
    return execute(false, file, arguments, environment);
}

REPLACE(int, execvpe, const char *name, char *const arguments[], char *const environment[]) {
    return execute(true, name, arguments, environment);
}

REPLACE(int, execv, const char *file, char *const arguments[]) { return execute(false, file, arguments, environ); }

REPLACE(int, execvp, const char *name, char *const arguments[]) { return execute(true, name, arguments, environ); }

// The arguments come one by one up to a NULL, and for execle the environment follows.
#define EXECUTE_LIST(function, searches, has_environment)                                                              \
    REPLACE(int, function, const char *name, char *first, ...) {                                                       \
        va_list rest;                                                                                                  \
        size_t count = 1;                                                                                              \
        va_start(rest, first);                                                                                         \
        for (char *argument = first; argument; argument = va_arg(rest, char *)) count++;                               \
        va_end(rest);                                                                                                  \
                                                                                                                       \
        char *arguments[count];                                                                                        \
        va_start(rest, first);                                                                                         \
        for (size_t index = 0; index < count; index++) arguments[index] = index ? va_arg(rest, char *) : first;        \
        char *const *environment = has_environment ? va_arg(rest, char *const *) : environ;                            \
        va_end(rest);                                                                                                  \
        return execute(searches, name, arguments, environment);                                                        \
    }
EXECUTE_LIST(execl, false, false)
EXECUTE_LIST(execlp, true, false)
EXECUTE_LIST(execle, false, true)

#define SPAWN(function, searches)                                                                                      \
    REPLACE(int, function, pid_t *child, const char *name, const posix_spawn_file_actions_t *actions,                  \
            const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) {                 \
        return start(&(struct start){searches, environment, true, child, actions, attributes}, name, arguments);       \
    }
SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)
