/*
 * The Node addon behind fork mode. `serve` turns the calling process into a template that forks one child at a time.
 *
 * The template runs no package code and never holds an item's descriptors: each child confines itself and takes its
 * own from the supervisor. Only Node-API, libuv's public functions and libc are used, all resolved from the running
 * node, so one build loads into every version.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef SYS_landlock_restrict_self
#define SYS_landlock_restrict_self 446
#endif

/* The descriptors that the supervisor starts a template with. */
enum { CONTROL = 3, RULESET = 4, FILTERS = 5, FIRST_OF_NODE = 6 };
/* Node opens some twenty descriptors, and the kernel hands out the lowest numbers first. */
enum { DESCRIPTORS_SEARCHED = 1024 };
/* The exit status of a template or child that could not do its part. */
enum { GAVE_UP = 125 };

typedef struct opaque *napi_env, *napi_value, *napi_callback_info, *napi_ref, *napi_handle_scope, *uv_loop;
typedef napi_value (*napi_callback)(napi_env, napi_callback_info);
int napi_close_handle_scope(napi_env, napi_handle_scope);
int napi_create_function(napi_env, const char *, size_t, napi_callback, void *, napi_value *);
int napi_create_int32(napi_env, int32_t, napi_value *);
int napi_create_reference(napi_env, napi_value, uint32_t, napi_ref *);
int napi_get_cb_info(napi_env, napi_callback_info, size_t *, napi_value *, napi_value *, void **);
int napi_get_global(napi_env, napi_value *);
int napi_get_reference_value(napi_env, napi_ref, napi_value *);
int napi_get_uv_event_loop(napi_env, uv_loop *);
int napi_get_value_int32(napi_env, napi_value, int32_t *);
int napi_make_callback(napi_env, void *, napi_value, napi_value, size_t, const napi_value *, napi_value *);
int napi_open_handle_scope(napi_env, napi_handle_scope *);
int napi_set_named_property(napi_env, napi_value, const char *, napi_value);
int uv_backend_fd(uv_loop);
int uv_idle_init(uv_loop, void *);
int uv_idle_start(void *, void (*)(void *));
int uv_idle_stop(void *);
int uv_loop_alive(uv_loop);
int uv_loop_fork(uv_loop);
int uv_prepare_init(uv_loop, void *);
int uv_prepare_start(void *, void (*)(void *));
void uv_ref(void *);
void uv_unref(void *);

static napi_env node;
static uv_loop loop;

static void require(int holds) {
  if (!holds) _exit(GAVE_UP);
}

static napi_value first_argument(napi_callback_info call) {
  size_t count = 1;
  napi_value argument;
  require(napi_get_cb_info(node, call, &count, &argument, NULL, NULL) == 0);
  return argument;
}

static napi_value integer(int32_t value) {
  napi_value made;
  require(napi_create_int32(node, value, &made) == 0);
  return made;
}

/* ---- In the template ---- */

/* V8 marks its heap MADV_DONTFORK. The kernel stops at a mapping of its own, so halve the range to get past those. */
static void let_children_inherit(uintptr_t start, uintptr_t length) {
  if (madvise((void *)start, length, MADV_DOFORK) == 0 || errno != EINVAL) return;
  if (length <= (uintptr_t)getpagesize()) return;
  let_children_inherit(start, length / 2);
  let_children_inherit(start + length / 2, length / 2);
}

/* Node's own epoll, event and pipe descriptors. A child that kept one would share it with its siblings. */
static int shared[DESCRIPTORS_SEARCHED], shared_count;

/*
 * libuv reopens its signal lock in every child, before `fork` returns, under numbers that the old one had. This tells
 * such a descriptor from an inherited one: only the inherited ones have close-on-exec cleared.
 */
static void mark_shared_descriptors(void) {
  for (int fd = FIRST_OF_NODE; fd < DESCRIPTORS_SEARCHED; fd++) {
    if (fcntl(fd, F_SETFD, 0) == 0) shared[shared_count++] = fd;
  }
}

/* The item's seccomp filters. In their file, each is its size in eight bytes and then its instructions. */
static struct sock_fprog filters[16];
static size_t filter_count;

static void read_filters(void) {
  static uint64_t words[4 * BPF_MAXINSNS];
  ssize_t size = pread(FILTERS, words, sizeof words, 0);
  require(size > 0 && (size_t)size < sizeof words && close(FILTERS) == 0);
  for (size_t at = 0; at < (size_t)size / sizeof *words;) {
    size_t length = words[at++] / sizeof *words;
    require(filter_count < sizeof filters / sizeof *filters && at + length <= (size_t)size / sizeof *words);
    filters[filter_count++] = (struct sock_fprog){(unsigned short)length, (struct sock_filter *)&words[at]};
    at += length;
  }
}

/* ---- In a child ---- */

static void replace_shared_descriptors(void) {
  int inert = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
  require(inert >= 0);
  for (int i = 0; i < shared_count; i++) {
    if (fcntl(shared[i], F_GETFD) == 0) require(dup3(inert, shared[i], O_CLOEXEC) >= 0);
  }
  require(close(inert) == 0 && uv_loop_fork(loop) == 0);
}

/* Waits for an item, puts its descriptors on 0, 1 and 2, and returns the seed that came with them. */
static int32_t receive_item(void) {
  int32_t seed;
  int received[3];
  union {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof received)];
  } control;
  struct iovec data = {&seed, sizeof seed};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
  require(recvmsg(CONTROL, &message, MSG_WAITALL) == sizeof seed);
  require(message.msg_controllen > 0 && control.header.cmsg_len == CMSG_LEN(sizeof received));
  memcpy(received, CMSG_DATA(&control.header), sizeof received);
  for (int fd = 0; fd < 3; fd++) require(dup3(received[fd], fd, 0) == fd && close(received[fd]) == 0);
  return seed;
}

static int32_t become_item(pid_t template) {
  /* The supervisor ends an item by killing its template. The item's filters forbid undoing this. */
  require(prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 && getppid() == template);
  replace_shared_descriptors();
  /* A Landlock domain of its own keeps the child from tracing, or reading /proc of, its template and its siblings. */
  require(syscall(SYS_landlock_restrict_self, RULESET, 0) == 0);
  int32_t seed = receive_item();
  require(close(CONTROL) == 0 && close(RULESET) == 0);
  for (size_t i = 0; i < filter_count; i++) require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filters[i]) == 0);
  return seed;
}

/* serve(): never returns in the template. In each child, once it is confined and has its item, returns a seed. */
static napi_value serve(napi_env env, napi_callback_info call) {
  (void)env, (void)call;
  read_filters();
  let_children_inherit(0, (uintptr_t)1 << 48);
  mark_shared_descriptors();

  const pid_t template = getpid();
  for (;;) {
    pid_t child = fork();
    require(child >= 0);
    if (child == 0) return integer(become_item(template));
    int status;
    while (waitpid(child, &status, 0) < 0) require(errno == EINTR);
    require(write(CONTROL, &status, sizeof status) == sizeof status);
  }
}

/* ---- A child's end ---- */

/*
 * When its event loop runs dry, Node waits for V8's worker thread, which a child does not have: Node 18 and 20 hang
 * there after a garbage collection. So a child's loop never runs dry. `watcher` holds it open and calls back instead.
 */
static _Alignas(16) char watcher[512], spinner[512];
static napi_ref on_dry;

static void spin(void *handle) { (void)handle; }

/* A task that V8 posts to this thread keeps no loop alive, and shows only as an event that is ready. */
static int loop_has_work(void) {
  uv_unref(watcher);
  int alive = uv_loop_alive(loop);
  uv_ref(watcher);
  struct pollfd events = {uv_backend_fd(loop), POLLIN, 0};
  return alive || poll(&events, 1, 0) > 0;
}

static void before_poll(void *handle) {
  (void)handle;
  static int dry_turns;
  uv_idle_stop(spinner);
  dry_turns = loop_has_work() ? 0 : dry_turns + 1;
  if (dry_turns == 0) return;
  /* An idle handle keeps the poll from blocking. The first dry turn lets libuv register what it has queued. */
  uv_idle_start(spinner, spin);
  if (dry_turns == 1) return;
  napi_handle_scope scope;
  napi_value callback, global;
  require(napi_open_handle_scope(node, &scope) == 0);
  require(napi_get_reference_value(node, on_dry, &callback) == 0 && napi_get_global(node, &global) == 0);
  napi_value turns = integer(dry_turns - 1);
  require(napi_make_callback(node, NULL, global, callback, 1, &turns, NULL) == 0);
  require(napi_close_handle_scope(node, scope) == 0);
  if (loop_has_work()) dry_turns = 0;
}

/* whenDry(callback): calls back whenever the loop has nothing to wait for, with how many times in a row that is. */
static napi_value when_dry(napi_env env, napi_callback_info call) {
  require(napi_create_reference(env, first_argument(call), 1, &on_dry) == 0);
  require(uv_idle_init(loop, spinner) == 0 && uv_prepare_init(loop, watcher) == 0);
  uv_unref(spinner);
  require(uv_prepare_start(watcher, before_poll) == 0);
  return NULL;
}

/* pid(): this process's id. Node remembers the template's. */
static napi_value own_pid(napi_env env, napi_callback_info call) {
  (void)env, (void)call;
  return integer(getpid());
}

/* exit(status): ends at once. Node's own exit would join threads that a child does not have. */
static napi_value exit_now(napi_env env, napi_callback_info call) {
  int32_t status;
  require(napi_get_value_int32(env, first_argument(call), &status) == 0);
  _exit(status);
}

static void export(napi_value exports, const char *name, napi_callback function) {
  napi_value made;
  require(napi_create_function(node, name, strlen(name), function, NULL, &made) == 0);
  require(napi_set_named_property(node, exports, name, made) == 0);
}

napi_value napi_register_module_v1(napi_env env, napi_value exports) {
  node = env;
  require(napi_get_uv_event_loop(env, &loop) == 0);
  export(exports, "serve", serve);
  export(exports, "whenDry", when_dry);
  export(exports, "pid", own_pid);
  export(exports, "exit", exit_now);
  return exports;
}
