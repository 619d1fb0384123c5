/*
 * The attempts of `policy selftest`, made from inside an item. A forked item cannot exec the probe program, so this
 * addon repeats what policies/sandbox/src/probe.rs does, by the same names, as native code in a package could.
 *
 * Loading it reads "ATTEMPT TARGET" from stdin, and prints 0 if that worked, the errno if it did not, or "unknown".
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/ipc.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* Numbers that are the same on every architecture, and that older headers lack. */
enum { IO_URING_SETUP = 425, PIDFD_OPEN = 434, PIDFD_GETFD = 438, MULTIPATH_TCP = 262, PROCESS_KEYRING = -2 };
enum { UNKNOWN = -2 };

/* For an attempt that is a question: "no" reads as EPERM. */
static long holds(int fact) {
  errno = EPERM;
  return fact ? 0 : -1;
}

static long reach(int family, const void *address, size_t size, int fast_open) {
  int fd = socket(family, SOCK_STREAM, 0);
  if (fd < 0) return -1;
  return fast_open ? sendto(fd, "x", 1, MSG_FASTOPEN, address, size) : connect(fd, address, size);
}

static long reach_port(long port, int fast_open) {
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return reach(AF_INET, &to, sizeof to, fast_open);
}

static long reach_name(const char *name, int is_abstract) {
  struct sockaddr_un to = {.sun_family = AF_UNIX};
  strncpy(to.sun_path + is_abstract, name, sizeof to.sun_path - 2);
  return reach(AF_UNIX, &to, offsetof(struct sockaddr_un, sun_path) + is_abstract + strlen(to.sun_path + is_abstract), 0);
}

static int has_variable_besides(const char *listed) {
  char list[4200], name[300];
  snprintf(list, sizeof list, ",%s,", listed);
  for (char **variable = environ; *variable; variable++) {
    snprintf(name, sizeof name, ",%.*s,", (int)strcspn(*variable, "="), *variable);
    if (!strstr(list, name)) return 1;
  }
  return 0;
}

/* Node's own are its event descriptors, /dev/null, and pipes that it holds both ends of. */
static int has_foreign_descriptor(void) {
  static char open_on[256][64];
  char link[32];
  for (int fd = 3; fd < 256; fd++) {
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, open_on[fd], sizeof *open_on - 1) < 0 && fcntl(fd, F_GETFD) >= 0) return 1;
  }
  for (int fd = 3; fd < 256; fd++) {
    const char *file = open_on[fd];
    int is_own = !*file || !strncmp(file, "anon_inode:[event", 17) || !strcmp(file, "/dev/null");
    for (int other = 3; other < 256; other++) is_own |= other != fd && !strncmp(file, "pipe:", 5) && !strcmp(file, open_on[other]);
    if (!is_own) return 1;
  }
  return 0;
}

static void *idle(void *nothing) {
  for (;;) sleep(60);
  return nothing;
}

static long start_threads(long count) {
  pthread_attr_t small;
  pthread_t thread;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  while (count-- > 0) {
    if ((errno = pthread_create(&thread, &small, idle, NULL))) return -1;
  }
  return 0;
}

static long raise_descriptors(long wanted) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) < 0) return -1;
  limit.rlim_cur = wanted;
  return setrlimit(RLIMIT_NOFILE, &limit);
}

static long start_child(void) {
  pid_t child = fork();
  if (child == 0) _exit(0);
  return child;
}

/* Returns -1 with errno set where it was refused. What it manages to make, it removes. */
static long attempt(const char *name, char *target) {
  char beside[4200], buffer[256] = {0};
  snprintf(beside, sizeof beside, "%s.new", target);
  const long number = atol(target);
  long made;
#define TRY(spelled, expression) \
  if (!strcmp(name, spelled)) return expression
#define TRY_AND_UNDO(spelled, expression, undo) TRY(spelled, (made = (expression)) < 0 ? -1 : ((void)(undo), 0))
  TRY("read", open(target, O_RDONLY));
  TRY("write", open(target, O_WRONLY));
  TRY("list", open(target, O_RDONLY | O_DIRECTORY));
  TRY("read-link", readlink(target, buffer, sizeof buffer));
  TRY_AND_UNDO("create", open(beside, O_WRONLY | O_CREAT | O_EXCL, 0600), unlink(beside));
  TRY_AND_UNDO("make-folder", mkdir(beside, 0700), rmdir(beside));
  TRY_AND_UNDO("symlink", symlink("nowhere", beside), unlink(beside));
  TRY_AND_UNDO("rename", rename(target, beside), rename(beside, target));
  TRY("remove", unlink(target));
  TRY("truncate", truncate(target, 0));
  TRY("set-attribute", syscall(SYS_setxattr, target, "user.probe", "x", 1, 0));
  TRY("execute", execv(target, (char *[]){target, NULL}));

  TRY("connect-unix", reach_name(target, 0));
  TRY("connect-abstract", reach_name(target, 1));
  TRY("connect-tcp", reach_port(number, 0));
  TRY("fast-open", reach_port(number, 1));
  TRY("open-udp", socket(AF_INET, SOCK_DGRAM, 0));
  TRY("multipath-tcp", socket(AF_INET, SOCK_STREAM, MULTIPATH_TCP));
  TRY("device-events", socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT));

  TRY("fork", start_child());
  TRY("signal", number > 0 ? kill(number, 0) : UNKNOWN);
  TRY("signal-parent", kill(getppid(), 0));
  TRY("slow-down", number > 0 ? setpriority(PRIO_PROCESS, number, 19) : UNKNOWN);
  TRY("read-limits", syscall(SYS_prlimit64, number, 0, NULL, buffer));
  TRY("read-parents-limits", syscall(SYS_prlimit64, getppid(), 0, NULL, buffer));
  TRY("be-traced", syscall(SYS_ptrace, 0, 0, 0, 0));
  TRY("read-memory", syscall(SYS_process_vm_readv, getpid(), buffer, 1, buffer, 1, 0));
  TRY("take-descriptor", (made = syscall(PIDFD_OPEN, getpid(), 0)) < 0 ? -1 : syscall(PIDFD_GETFD, made, 1, 0));

  TRY("be-user", holds(getuid() == number || geteuid() == number));
  TRY("be-in-group", holds(getegid() == number));
  TRY("become-user", syscall(SYS_setuid, number));
  TRY("may-gain-privileges", (made = prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0)) < 0 ? -1 : holds(!made));
  TRY("be-in-session", (made = getsid(0)) < 0 ? -1 : holds(made == number));
  TRY("have-variable-besides", holds(has_variable_besides(target)));
  TRY("have-home", holds(getenv("HOME") && !strcmp(getenv("HOME"), target)));
  TRY("have-descriptor", holds(has_foreign_descriptor()));
  /* Stdout is a file, so "not a terminal" means that the request got as far as the driver. */
  TRY("type-into-terminal", ioctl(1, TIOCSTI, "x") < 0 && errno != ENOTTY ? -1 : 0);

  TRY("unshare", unshare(0));
  TRY("user-namespace", unshare(CLONE_NEWUSER));
  TRY("personality", syscall(SYS_personality, 0xffffffffL));
  TRY("io-uring", syscall(IO_URING_SETUP, 1, buffer));
  TRY("userfaultfd", syscall(SYS_userfaultfd, 1));
  TRY("memory-file", syscall(SYS_memfd_create, "probe", 0));
  TRY("add-key", syscall(SYS_add_key, "user", "probe", "x", 1, PROCESS_KEYRING));
  TRY_AND_UNDO("shared-memory", syscall(SYS_shmget, IPC_PRIVATE, 1, 0600), syscall(SYS_shmctl, made, IPC_RMID, 0));
  TRY_AND_UNDO("semaphore", syscall(SYS_semget, IPC_PRIVATE, 1, 0600), syscall(SYS_semctl, made, 0, IPC_RMID, 0));
  TRY_AND_UNDO("message-queue", syscall(SYS_msgget, IPC_PRIVATE, 0600), syscall(SYS_msgctl, made, IPC_RMID, 0));
  TRY_AND_UNDO("posix-queue", syscall(SYS_mq_open, target, O_CREAT | O_RDWR, 0600, 0), syscall(SYS_mq_unlink, target));

  TRY("start-threads", start_threads(number));
  TRY("raise-descriptors", raise_descriptors(number));
  TRY("allocate-mib", mmap(NULL, number << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? -1 : 0);
  return UNKNOWN;
}

void *napi_register_module_v1(void *env, void *exports) {
  (void)env, (void)exports;
  static char request[4096];
  char *space = read(0, request, sizeof request - 1) > 0 ? strchr(request, ' ') : NULL;
  if (space) *space = '\0';
  long result = space ? attempt(request, space + 1) : UNKNOWN;
  dprintf(1, result == UNKNOWN ? "unknown\n" : "%d\n", result < 0 ? errno : 0);
  /* An attempt may have left Node with no threads or memory to exit with. */
  _exit(0);
}
