#include "core/forest/blocks.h"

#include "core/base/cpu.h"
#include "core/base/work.h"

#ifdef CPU_HAS_X86_KERNELS
#include <immintrin.h>

#define TARGET_VBMI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vbmi")))

#define LANES 64
#define MAX_INPUTS 256
#define THRESHOLDS_IN_BYTE 255
#define LOW_BYTES UINT64_C(0x1111111111111111) /* of each 32-bit lane */

/* In `next`, a lane is itself and a tree's leaf is LANES more than its number. */
typedef struct TreeBlock
{
	uint8_t input[LANES];
	uint8_t operand[LANES];
	uint8_t next[2][LANES];
} TreeBlock;

typedef struct BlockMasks
{
	uint64_t sets;   /* the lanes that test for any of the operand's bits */
	uint64_t inputs; /* that it reads, modulo 64 */
	int32_t first_tree;
	uint16_t trees; /* a bit for that one, and for each that follows it in the block */
} BlockMasks;

struct TreeBlocks
{
	int count;
	TreeBlock *blocks;
	BlockMasks *masks;
	int doublings;
	bool has_sets;
	int32_t *roots; /* of each tree: 256 times its first leaf less LANES, plus its root's lane */

	/* An input is what its key is above `first`: at most 255, or for a set the bit of that number.
	 */
	int input_count;
	int32_t input_keys[MAX_INPUTS];
	int32_t input_firsts[MAX_INPUTS];
	int32_t input_sets[MAX_INPUTS];

	uint8_t inputs[MAX_INPUTS]; /* of the last row */
};

/* One tree in the lanes from `first`, until it is known to fit. */
typedef struct LaneLayout
{
	TreeBlocks *blocks;
	const ForestSteps *steps;
	const TreeSteps *tree;
	TreeBlock block;
	BlockMasks masks;
	int used;
	int depth;
	bool fits;
} LaneLayout;

static int
find_input(LaneLayout *layout, int32_t key, int32_t first, bool is_set)
{
	TreeBlocks *blocks = layout->blocks;
	int input = 0;

	while (input < blocks->input_count &&
	       (blocks->input_keys[input] != key || blocks->input_firsts[input] != first))
		input++;
	layout->fits &= input < MAX_INPUTS;
	if (input == blocks->input_count && layout->fits)
	{
		blocks->input_keys[input] = key;
		blocks->input_firsts[input] = first;
		blocks->input_sets[blocks->input_count++] = is_set;
	}
	return input;
}

static int
add_lane(LaneLayout *layout, int input, int operand, bool is_set, const int next[2])
{
	int lane = layout->used;

	layout->fits &= lane < LANES;
	if (!layout->fits)
		return 0;
	layout->block.input[lane] = (uint8_t) input;
	layout->block.operand[lane] = (uint8_t) operand;
	layout->block.next[0][lane] = (uint8_t) next[0];
	layout->block.next[1][lane] = (uint8_t) next[1];
	layout->masks.sets |= (uint64_t) is_set << lane;
	layout->masks.inputs |= UINT64_C(1) << input % LANES;
	return layout->used++;
}

/* Returns the step's lane, and in `height` how many lanes a row may pass from there. */
static int
add_lanes(LaneLayout *layout, int32_t position, int *height)
{
	const ForestStep *step = &layout->steps->steps[position];

	*height = 0;
	if (step->next == position)
		return LANES + step->operand - layout->tree->first_leaf;

	int heights[2];
	int next[] = {add_lanes(layout, step->next, &heights[0]), 0};

	next[1] = add_lanes(layout, step->next + 1, &heights[1]);
	*height = heights[0] > heights[1] ? heights[0] : heights[1];
	if (step->key >= 0)
	{
		int operand = step->operand % THRESHOLDS_IN_BYTE;

		++*height;
		return add_lane(layout, find_input(layout, step->key, step->operand - operand, false),
		                operand, false, next);
	}

	/* A set of more than 8 categories is a chain of lanes, of which any may find the row's. */
	const uint8_t *set = layout->steps->sets + step->operand;

	for (int i = 0; i < channel_set_bytes(&layout->steps->channels[~step->key / 2]) && layout->fits;
	     i++)
		if (set[i] != 0 || (i == 0 && position == layout->tree->first_step))
		{
			++*height;
			next[0] =
			    add_lane(layout, find_input(layout, ~step->key, 8 * i, true), set[i], true, next);
		}
	return next[0];
}

/* Into the last block, or into a new one after it. */
static bool
add_tree(TreeBlocks *blocks, const ForestSteps *steps, int tree, int *used, bool is_new)
{
	int block = blocks->count - !is_new;
	int inputs = blocks->input_count;
	LaneLayout layout = {blocks,
	                     steps,
	                     &steps->trees[tree],
	                     blocks->blocks[block],
	                     blocks->masks[block],
	                     is_new ? 0 : *used,
	                     .fits = true};
	int root = add_lanes(&layout, layout.tree->first_step, &layout.depth);

	if (!layout.fits)
	{
		blocks->input_count = inputs;
		return false;
	}
	blocks->count = block + 1;
	blocks->blocks[block] = layout.block;
	layout.masks.first_tree = is_new ? tree : layout.masks.first_tree;
	layout.masks.trees |= 1 << (tree - layout.masks.first_tree);
	blocks->masks[block] = layout.masks;
	blocks->has_sets |= layout.masks.sets != 0;
	blocks->roots[tree] = (layout.tree->first_leaf - LANES) * 256 + root;
	while (1 << blocks->doublings < layout.depth)
		blocks->doublings++;
	*used = layout.used;
	return true;
}

static void *
aligned_to_lanes(size_t count, size_t size)
{
	char *memory = work_alloc(count * size + LANES, 1);

	return memory + (LANES - (uintptr_t) memory % LANES);
}

TreeBlocks *
blocks_of(const ForestSteps *steps, bool *is_taken)
{
	if (!cpu_supports(CPU_KERNEL_AVX512) || !__builtin_cpu_supports("avx512vbmi"))
		return NULL;

	TreeBlocks *blocks = WORK_ALLOC(TreeBlocks, 1);
	int used = LANES;

	blocks->blocks = aligned_to_lanes(steps->tree_count, sizeof(TreeBlock));
	blocks->masks = WORK_ALLOC(BlockMasks, steps->tree_count);
	blocks->roots = WORK_ALLOC(int32_t, steps->tree_count + MAX_TREES_IN_BLOCK);
	for (int tree = 0; tree < steps->tree_count; tree++)
	{
		int splits = steps->trees[tree].splits;

		work_check_interrupts();
		if (splits > 0 && splits < LANES)
			is_taken[tree] =
			    (used + splits <= LANES &&
			     tree - blocks->masks[blocks->count - 1].first_tree < MAX_TREES_IN_BLOCK &&
			     add_tree(blocks, steps, tree, &used, false)) ||
			    add_tree(blocks, steps, tree, &used, true);
	}
	return blocks->count > 0 ? blocks : NULL;
}

/* Returns which inputs have changed, modulo 64. */
TARGET_VBMI static uint64_t
find_inputs(TreeBlocks *blocks, const int32_t *keys)
{
	uint64_t changed = 0;

	for (int i = 0; i < blocks->input_count; i += 16)
	{
		__m512i key = _mm512_i32gather_epi32(_mm512_loadu_si512(blocks->input_keys + i), keys,
		                                     sizeof(int32_t));
		__m512i above = _mm512_sub_epi32(key, _mm512_loadu_si512(blocks->input_firsts + i));
		__m512i is_set = _mm512_loadu_si512(blocks->input_sets + i);
		__m512i count = _mm512_min_epi32(_mm512_max_epi32(above, _mm512_setzero_si512()),
		                                 _mm512_set1_epi32(THRESHOLDS_IN_BYTE));
		__m128i bytes = _mm512_cvtepi32_epi8(
		    _mm512_mask_sllv_epi32(count, _mm512_test_epi32_mask(is_set, is_set), is_set, above));

		changed |= (uint64_t) _mm_cmpneq_epi8_mask(bytes, _mm_loadu_epi8(blocks->inputs + i))
		           << i % LANES;
		_mm_storeu_epi8(blocks->inputs + i, bytes);
	}
	return changed;
}

TARGET_VBMI CPU_INLINE void
walk_blocks(const TreeBlocks *blocks, uint64_t changed, bool is_general, int doublings,
            int32_t *found)
{
	const TreeBlock *block = blocks->blocks;
	const BlockMasks *masks = blocks->masks;
	const int32_t *roots = blocks->roots;
	uint8_t leaf_numbers[LANES];
	__m512i inputs[MAX_INPUTS / LANES];

	for (int i = 0; i < LANES; i++)
		leaf_numbers[i] = (uint8_t) (LANES + i);
	for (int i = 0; i < MAX_INPUTS / LANES; i++)
		inputs[i] = _mm512_loadu_si512(blocks->inputs + (size_t) i * LANES);

	__m512i leaves = _mm512_loadu_si512(leaf_numbers);

	for (int left = blocks->count; left > 0; left--, block++, masks++)
	{
		if (!(masks->inputs & changed))
			continue;

		__m512i wanted = _mm512_load_si512(block->input);
		__m512i operand = _mm512_load_si512(block->operand);
		__m512i input = _mm512_permutex2var_epi8(inputs[0], wanted, inputs[1]);

		if (is_general)
		{
			input = _mm512_mask_mov_epi8(input, _mm512_movepi8_mask(wanted),
			                             _mm512_permutex2var_epi8(inputs[2], wanted, inputs[3]));
			/* A set's test becomes whether any common bits are above 0. */
			input = _mm512_mask_mov_epi8(input, masks->sets, _mm512_and_si512(input, operand));
			operand = _mm512_maskz_mov_epi8(~masks->sets, operand);
		}

		__m512i next = _mm512_mask_blend_epi8(_mm512_cmpgt_epu8_mask(input, operand),
		                                      _mm512_load_si512(block->next[0]),
		                                      _mm512_load_si512(block->next[1]));

		for (int i = 0; i < doublings; i++)
			next = _mm512_permutex2var_epi8(next, next, leaves);

		__m512i root = _mm512_loadu_si512(roots + masks->first_tree);
		__m512i exit = _mm512_maskz_permutexvar_epi8(LOW_BYTES, root, next);

		_mm512_mask_storeu_epi32(found + masks->first_tree, masks->trees,
		                         _mm512_add_epi32(_mm512_srai_epi32(root, 8), exit));
	}
}

TARGET_VBMI void
blocks_walk(TreeBlocks *blocks, const int32_t *keys, int32_t *leaves, bool is_fresh)
{
	uint64_t changed = find_inputs(blocks, keys) | -(uint64_t) is_fresh;

	/* Constant arguments give loops without branches. More doublings than needed change nothing. */
	if (blocks->has_sets || blocks->input_count > 2 * LANES || blocks->doublings > 5)
		walk_blocks(blocks, changed, true, blocks->doublings, leaves);
	else if (blocks->doublings > 3)
		walk_blocks(blocks, changed, false, 5, leaves);
	else
		walk_blocks(blocks, changed, false, 3, leaves);
}

#else

TreeBlocks *
blocks_of(const ForestSteps *steps, bool *is_taken)
{
	return NULL;
}

void
blocks_walk(TreeBlocks *blocks, const int32_t *keys, int32_t *leaves, bool is_fresh)
{
}

#endif
