/* recall.h: the two ways in which a container's room is wanted back.
 *
 * A review keeps a ledger for each. One who is only asked may take hours to comply, so plans by
 * force ignore plans by fairness, and may take the same victims. Plans by fairness count all. */
#pragma once

enum recall {
    RECALL_FAIRNESS, /* it is asked for, between tasks */
    RECALL_FORCE,    /* it is warned, and then killed */
    RECALL_KINDS,
};
