#include <stdio.h>

#include "client/cluster/link.h"
#include "client/command.h"

static int run_token(struct args *args, struct error *err)
{
    if (options_read(args, NULL, OPTIONS_ANYWHERE, err) < 0 || args_expect(args, 0, 0, "", err) < 0)
        return -1;
    AUTO(link) *link = link_open_default(err);
    if (!link)
        return -1;
    puts(link->token);
    return 0;
}

const struct command token_command = {
    "token",
    "print your token, for the REST API",
    "usage: mr token\n"
    "\n"
    "Prints the token that stands for you. Keep it as you would a password. `mr cluster status`\n"
    "shows the URL to use it with.\n"
    "\n"
    "  curl -H \"Authorization: Bearer $(mr token)\" URL/ws/v1/cluster/apps\n",
    run_token,
};
