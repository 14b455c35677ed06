/* Godot crashes as it opens its log if the player has no folder that it can write to. This finds one. */
#ifdef __linux__
#define _GNU_SOURCE
#include <pwd.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_SIZE = 4096 };

static const char *absolute(const char *path) { return path && path[0] == '/' ? path : NULL; }

/* Whether the folder can be written to, or made. Shortens `path`. */
static bool is_usable(char *path) {
    for (char *slash; access(path, F_OK) && (slash = strrchr(path, '/'));) *slash = 0;
    return !access(path[0] ? path : "/", W_OK | X_OK);
}

/* Only the player's own, since compiled code is loaded from it. */
static const char *temporary_folder(void) {
    static char path[PATH_SIZE];
    const char *parents[] = {"/var/tmp", "/tmp", "/dev/shm"};
    for (size_t index = 0; index < sizeof parents / sizeof *parents; index++) {
        struct stat status;
        snprintf(path, sizeof path, "%s/blocky-planet-%u", parents[index], (unsigned)geteuid());
        mkdir(path, 0700);
        if (!lstat(path, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & 0077) && !access(path, W_OK))
            return path;
    }
    return NULL;
}

static void provide(const char *variable, const char *in_home, const char *contents) {
    const char *chosen = absolute(getenv(variable)), *home = absolute(getenv("HOME")), *temporary;
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", chosen ? chosen : home ? home : "", chosen ? "" : in_home);
    if (((chosen || home) && is_usable(path)) || !(temporary = temporary_folder())) return;
    setenv(variable, temporary, true);
    fprintf(stderr, "There is no home folder to write to, so %s go to %s.\n", contents, temporary);
}

void provide_user_folders(void) {
    struct passwd *user = absolute(getenv("HOME")) ? NULL : getpwuid(geteuid());
    if (user && user->pw_dir) setenv("HOME", user->pw_dir, true);
    provide("XDG_DATA_HOME", ".local/share", "saves and logs");
    provide("XDG_CACHE_HOME", ".cache", "caches");
}
#endif
