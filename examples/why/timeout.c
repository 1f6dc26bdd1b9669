/* Waits for a reply that never comes, until its time is up. */
#include <poll.h>
#include <sys/socket.h>

static int has_reply(int peer)
{
    struct pollfd wanted = {peer, POLLIN, 0};
    return poll(&wanted, 1, 400) > 0; /* the cause */
}

int main(void)
{
    int pair[2];
    return socketpair(AF_UNIX, SOCK_STREAM, 0, pair) || has_reply(pair[0]);
}
