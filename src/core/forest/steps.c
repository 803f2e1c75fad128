#include "core/forest/steps.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/cpu.h"
#include "core/base/sort.h"
#include "core/base/work.h"

/* Trees that are walked together. More would not stay in registers. */
#define SIDE_BY_SIDE 8

typedef struct StepBuilder
{
	const Forest *forest;
	ForestSteps *steps;
	int *channel_of; /* by feature and kind, plus 1 */
	int split_count;
	int step_count;
	int leaf_count;
	size_t set_bytes;
} StepBuilder;

/* Adds it if it is new. */
static Channel *
channel_for(StepBuilder *builder, const TreeNode *node)
{
	ChannelKind kind = node->is_categorical    ? CHANNEL_CATEGORY
	                   : node->zero_is_missing ? CHANNEL_NONZERO
	                                           : CHANNEL_NUMBER;
	int *number = &builder->channel_of[node->feature * CHANNEL_KINDS + kind];
	ForestSteps *steps = builder->steps;

	if (*number == 0)
	{
		steps->channels[steps->channel_count++] = (Channel){node->feature, kind};
		*number = steps->channel_count;
	}
	return &steps->channels[*number - 1];
}

static void
visit_splits(StepBuilder *builder, void (*visit)(StepBuilder *, const TreeNode *))
{
	for (const Tree *tree = builder->forest->trees;
	     tree < builder->forest->trees + builder->forest->count; tree++)
	{
		work_check_interrupts();
		for (int i = 0; i < tree->count; i++)
			if (tree->nodes[i].left != NO_CHILD)
				visit(builder, &tree->nodes[i]);
	}
}

static void
count_cuts(StepBuilder *builder, const TreeNode *node)
{
	channel_for(builder, node)->count += node->is_categorical ? node->category_count : 1;
	builder->split_count++;
}

static void
add_cuts(StepBuilder *builder, const TreeNode *node)
{
	Channel *channel = channel_for(builder, node);

	for (int i = 0; i < (node->is_categorical ? node->category_count : 1); i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): count_cuts() made the channel. */
		channel->cuts[channel->count++] = node->is_categorical ? node->numbers[i] : node->threshold;
}

static void
count_set(StepBuilder *builder, const TreeNode *node)
{
	builder->set_bytes += node->is_categorical ? channel_set_bytes(channel_for(builder, node)) : 0;
}

static void
plant_search_tree(Channel *channel)
{
	while (1 << channel->depth <= channel->count)
		channel->depth++;
	channel->tree = WORK_ALLOC(double, (size_t) 1 << channel->depth);
	for (int level = 0; level < channel->depth; level++)
		for (int i = 0; i < 1 << level; i++)
		{
			int place = ((2 * i + 1) << (channel->depth - 1 - level)) - 1;

			channel->tree[(1 << level) + i] =
			    place < channel->count ? channel->cuts[place] : INFINITY;
		}
}

static int
compare_depths(const void *left, const void *right)
{
	const Channel *a = left;
	const Channel *b = right;

	return a->depth != b->depth
	           ? b->depth - a->depth
	           : (a->feature - b->feature) * CHANNEL_KINDS + (int) a->kind - (int) b->kind;
}

static void
find_channels(StepBuilder *builder)
{
	ForestSteps *steps = builder->steps;

	visit_splits(builder, count_cuts);
	for (Channel *channel = steps->channels; channel < steps->channels + steps->channel_count;
	     channel++)
	{
		channel->cuts = WORK_ALLOC(double, channel->count);
		channel->count = 0;
	}
	visit_splits(builder, add_cuts);
	for (Channel *channel = steps->channels; channel < steps->channels + steps->channel_count;
	     channel++)
	{
		channel->count = (int) sort_distinct(channel->cuts, channel->count);
		channel->cuts = work_resize(channel->cuts, channel->count, sizeof(double));
		plant_search_tree(channel);
	}
	qsort(steps->channels, steps->channel_count, sizeof(Channel), compare_depths);
	for (int i = 0; i < steps->channel_count; i++)
		builder->channel_of[steps->channels[i].feature * CHANNEL_KINDS + steps->channels[i].kind] =
		    i + 1;
	steps->searches = WORK_ALLOC(ChannelSearch, steps->channel_count);
}

static int32_t
add_set(StepBuilder *builder, const Channel *channel, const TreeNode *node)
{
	uint8_t *set = builder->steps->sets + builder->set_bytes;

	for (int i = 0; i < node->category_count + node->missing_goes_left; i++)
	{
		int key = i < node->category_count
		              ? count_below(channel->cuts, channel->count, node->numbers[i])
		              : channel->count + 1;

		set[key / 8] |= 1 << key % 8;
	}
	builder->set_bytes += channel_set_bytes(channel);
	return (int32_t) (set - builder->steps->sets);
}

/* Makes the node the step `at`, and returns how many splits a row may pass from there. */
static int
add_steps(StepBuilder *builder, const Tree *tree, int position, int32_t at, uint64_t path)
{
	const TreeNode *node = &tree->nodes[position];
	ForestSteps *steps = builder->steps;
	int width = steps->leaf_width;

	work_check_interrupts();
	if (node->left == NO_CHILD)
	{
		for (int i = 0; i < width; i++)
			steps->leaves[(size_t) builder->leaf_count * width + i] =
			    node->numbers[i] * tree->weight;
		steps->paths[builder->leaf_count] = path;
		steps->steps[at] = (ForestStep){2 * steps->channel_count, builder->leaf_count++, at};
		return 0;
	}

	const Channel *channel = channel_for(builder, node);
	int key = 2 * (int) (channel - steps->channels);
	ForestStep *step = &steps->steps[at];

	if (node->is_categorical)
		*step = (ForestStep){~key, add_set(builder, channel, node)};
	else
		*step = (ForestStep){key + !node->missing_goes_left,
		                     count_below(channel->cuts, channel->count, node->threshold)};
	step->next = builder->step_count;
	builder->step_count += 2;
	path |= UINT64_C(1) << key / 2 % 64;

	int left = add_steps(builder, tree, node->left, step->next + node->is_categorical, path);
	int right = add_steps(builder, tree, node->right, step->next + !node->is_categorical, path);

	return 1 + (left > right ? left : right);
}

ForestSteps
steps_of(const Forest *forest, const int *order)
{
	size_t most = (size_t) forest->features * CHANNEL_KINDS;
	ForestSteps steps = {.channels = WORK_ALLOC(Channel, most),
	                     .tree_count = forest->count,
	                     .trees = WORK_ALLOC(TreeSteps, forest->count)};
	StepBuilder builder = {forest, &steps, WORK_ALLOC(int, most)};

	steps.leaf_width = forest_leaf_width(forest);
	find_channels(&builder);
	visit_splits(&builder, count_set);
	steps.has_sets = builder.set_bytes > 0;
	/* Past what an operand can reach, this asks for more memory than any limit allows. */
	steps.sets =
	    WORK_ALLOC(uint8_t, builder.set_bytes < INT32_MAX ? builder.set_bytes + 1 : SIZE_MAX);
	steps.steps = WORK_ALLOC(ForestStep, 2 * (size_t) builder.split_count + forest->count);
	steps.leaves =
	    work_alloc(builder.split_count + forest->count, steps.leaf_width * sizeof(double));
	steps.paths = WORK_ALLOC(uint64_t, builder.split_count + forest->count);
	builder = (StepBuilder){forest, &steps, builder.channel_of};
	for (int i = 0; i < forest->count; i++)
	{
		TreeSteps *tree = &steps.trees[i];

		*tree = (TreeSteps){builder.step_count++, .first_leaf = builder.leaf_count};
		tree->depth = add_steps(&builder, &forest->trees[order[i]], 0, tree->first_step, 0);
		tree->splits = builder.leaf_count - tree->first_leaf - 1;
	}
	work_free(builder.channel_of);
	return steps;
}

static inline double
rounded(double value)
{
	return (float) (value > FLT_MAX ? FLT_MAX : value < -FLT_MAX ? -FLT_MAX : value);
}

/* All channels go down a level together, so that their loads overlap. */
static void
search_channels(const ForestSteps *steps, bool rounds_features, const double *features)
{
	const Channel *channels = steps->channels;
	ChannelSearch *searches = steps->searches;
	int count = steps->channel_count;

	for (int i = 0; i < count; i++)
	{
		double value = features[channels[i].feature];

		searches[i] =
		    (ChannelSearch){channels[i].tree, rounds_features ? rounded(value) : value, 1};
	}
	for (int level = 0; count > 0; level++)
	{
		while (count > 0 && channels[count - 1].depth == level)
			count--;
		for (ChannelSearch *search = searches; search < searches + count; search++)
			search->node = 2 * search->node + (search->tree[search->node] < search->value);
	}
}

int
steps_find_keys(const ForestSteps *steps, bool rounds_features, const double *features,
                int32_t *keys)
{
	search_channels(steps, rounds_features, features);
	for (int i = 0, count = steps->channel_count; i < count; i++, keys += 2)
	{
		const Channel *channel = &steps->channels[i];
		double value = steps->searches[i].value;
		int place = (int) steps->searches[i].node - (1 << channel->depth);
		bool is_missing =
		    isnan(value) || (channel->kind == CHANNEL_NONZERO && fabs(value) <= NEARLY_ZERO);

		keys[0] = place & -(int) !is_missing;
		keys[1] = place | (INT32_MAX & -(int) is_missing);
		if (channel->kind != CHANNEL_CATEGORY)
			continue;
		if (place < channel->count && channel->cuts[place] == value)
			continue;
		if (!is_missing && value != floor(value))
			return channel->feature;
		keys[0] = channel->count + is_missing;
	}
	return -1;
}

CPU_INLINE uint32_t
take_step(const ForestSteps *steps, bool has_sets, const int32_t *keys, const ForestStep *step)
{
	if (!has_sets)
		return step->next + ((uint32_t) keys[(uint32_t) step->key] > (uint32_t) step->operand);

	int32_t if_set = step->key >> 31;
	int32_t key = keys[step->key ^ if_set];
	int is_in =
	    steps->sets[(step->operand + (uint32_t) key / 8) & (uint32_t) if_set] >> (key & 7) & 1;

	return step->next + ((is_in & if_set) | ((key > step->operand) & ~if_set));
}

/* Each tree takes a step before any takes its next, so that the processor overlaps their loads. */
CPU_INLINE void
walk_side_by_side(const ForestSteps *steps, bool has_sets, const int32_t *keys,
                  const int trees[SIDE_BY_SIDE], int32_t *leaves)
{
	const ForestStep *all = steps->steps;
	uint32_t at[SIDE_BY_SIDE];
	uint32_t sum_before = 0;
	int depth = 0;

#pragma GCC unroll 8
	for (int i = 0; i < SIDE_BY_SIDE; i++)
	{
		const TreeSteps *tree = &steps->trees[trees[i]];

		at[i] = tree->first_step;
		depth = tree->depth > depth ? tree->depth : depth;
	}
	for (; depth > 0; depth--)
	{
		uint32_t sum = 0;

#pragma GCC unroll 8
		for (int i = 0; i < SIDE_BY_SIDE; i++)
			sum += at[i] = take_step(steps, has_sets, keys, all + at[i]);
		/* Steps only lead on to later ones, so then all are at their leaves. */
		if (sum == sum_before)
			break;
		sum_before = sum;
	}
#pragma GCC unroll 8
	for (int i = 0; i < SIDE_BY_SIDE; i++)
		leaves[trees[i]] = all[at[i]].operand;
}

void
steps_walk(const ForestSteps *steps, const int32_t *keys, const int *trees, int count,
           int32_t *leaves)
{
	int last[SIDE_BY_SIDE];

	for (int first = 0; first < count; first += SIDE_BY_SIDE)
	{
		const int *together = trees + first;

		/* The last few are filled up with repeats. */
		if (first + SIDE_BY_SIDE > count)
		{
			for (int i = 0; i < SIDE_BY_SIDE; i++)
				last[i] = together[first + i < count ? i : 0];
			together = last;
		}
		if (steps->has_sets)
			walk_side_by_side(steps, true, keys, together, leaves);
		else
			walk_side_by_side(steps, false, keys, together, leaves);
	}
}
