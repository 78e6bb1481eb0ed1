/* mr-nodemanager: runs the containers of one node. docs/containers.md describes them. */
#include "nm/node.h"

int main(int argc, char **argv)
{
    static const struct daemon_kind kind = {
        .name = "nodemanager",
        .state_name = "nm",
        .start = node_start,
        .stop = node_stop,
        .close = node_close,
    };
    return daemon_main(&kind, argc, argv);
}
