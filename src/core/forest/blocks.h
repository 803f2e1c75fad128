/*
 * Small trees, scored 64 splits at a time on processors that can permute bytes (AVX-512 VBMI).
 *
 * Each key becomes one or a few input bytes: 255 thresholds, or 8 categories as bits. A block has a
 * lane for each split of one or more trees. One permute fetches every lane's input, and one
 * comparison picks every lane's next lane or leaf. Permuting that table by itself then doubles the
 * distance that each lane has gone, so a tree of depth d takes log2(d) permutes, whatever its
 * shape.
 *
 * A block whose inputs are as they were for the last row is passed over. An audit scores each
 * person many times with only a sensitive feature changed.
 */
#ifndef ENVYFREE_CORE_FOREST_BLOCKS_H
#define ENVYFREE_CORE_FOREST_BLOCKS_H

#include "core/forest/steps.h"

typedef struct TreeBlocks TreeBlocks;

/* Takes the trees that fit, and marks them. NULL if none does, or this processor cannot run them.
 */
extern TreeBlocks *blocks_of(const ForestSteps *steps, bool *is_taken);

/* Sets the leaf of each tree that was taken. `is_fresh` says that they are not as it last left
 * them. */
extern void blocks_walk(TreeBlocks *blocks, const int32_t *keys, int32_t *leaves, bool is_fresh);

/* `leaves` must have room for this many more than there are trees. */
#define MAX_TREES_IN_BLOCK 16

#endif
