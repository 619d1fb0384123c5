// The account's home, for programs that look it up and do not read HOME.
//
// The machine's own record names no home on purpose: sshd and mail servers obey files that they find in one.
#include "preload.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

static char home[PATH_MAX];

static struct passwd *with_home(struct passwd *account) {
    // Two threads that meet here write the same bytes.
    char path[PATH_MAX];
    if (account && account->pw_uid == getuid()) account->pw_dir = strcpy(home, in_run_folder("home", path));
    return account;
}

REPLACE(struct passwd *, getpwuid, word uid) { return with_home((struct passwd *)NEXT(getpwuid, NULL)(uid)); }

REPLACE(struct passwd *, getpwnam, word name) { return with_home((struct passwd *)NEXT(getpwnam, NULL)(name)); }

#define REENTRANT(function)                                                                                            \
    REPLACE(int, function, word key, struct passwd *account, char *strings, size_t room, struct passwd **found) {      \
        int failure = (int)NEXT(function, NULL)(key, account, strings, room, found);                                   \
        if (!failure) with_home(*found);                                                                               \
        return failure;                                                                                                \
    }
REENTRANT(getpwuid_r)
REENTRANT(getpwnam_r)
