#include "core/forest/steps.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/base/cpu.h"
#include "core/base/sort.h"
#include "core/base/work.h"

/* More steps than fit a core's own cache are worth fetching ahead. */
#define MAX_CACHED_STEPS 32768

typedef struct StepBuilder
{
	const Forest *forest;
	ForestSteps *steps;
	int *channel_of; /* by feature and kind, plus 1 */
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
	builder->step_count++;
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

/* Returns what a step's `next` has for the node. */
static int32_t
add_steps(StepBuilder *builder, const Tree *tree, int position)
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
		return builder->leaf_count++;
	}

	const Channel *channel = channel_for(builder, node);
	int key = 2 * (int) (channel - steps->channels);
	ForestStep *step = &steps->steps[builder->step_count++];

	if (node->is_categorical)
		*step = (ForestStep){~key, add_set(builder, channel, node)};
	else
		*step = (ForestStep){key + !node->missing_goes_left,
		                     count_below(channel->cuts, channel->count, node->threshold)};
	step->next[node->is_categorical] = add_steps(builder, tree, node->left);
	step->next[!node->is_categorical] = add_steps(builder, tree, node->right);
	return ~(int32_t) (step - steps->steps);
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
	steps.step_count = builder.step_count;
	steps.steps = WORK_ALLOC(ForestStep, builder.step_count);
	steps.leaves =
	    work_alloc(builder.step_count + forest->count, steps.leaf_width * sizeof(double));
	builder = (StepBuilder){forest, &steps, builder.channel_of};
	for (int i = 0; i < forest->count; i++)
	{
		steps.trees[i] = (TreeSteps){builder.step_count, .first_leaf = builder.leaf_count};
		add_steps(&builder, &forest->trees[order[i]], 0);
		steps.trees[i].steps = builder.step_count - steps.trees[i].first_step;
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

CPU_INLINE int32_t
take_step(const ForestSteps *steps, bool has_sets, const int32_t *keys, const ForestStep *step)
{
	int32_t if_set = has_sets ? step->key >> 31 : 0;
	int32_t key = keys[step->key ^ if_set];
	int is_in =
	    has_sets
	        ? steps->sets[(step->operand + (uint32_t) key / 8) & (uint32_t) if_set] >> (key & 7) & 1
	        : 0;

	return step->next[(is_in & if_set) | ((key > step->operand) & ~if_set)];
}

/*
 * Every tree takes a step before any takes its next, so that the processor overlaps their loads.
 * A tree that has reached a leaf drops out of the list without a branch.
 */
CPU_INLINE void
walk(const ForestSteps *steps, bool has_sets, bool is_large, const int32_t *keys,
     int32_t *restrict trees, int count, int32_t *restrict at)
{
	const ForestStep *all = steps->steps;

	while (count > 0)
	{
		int32_t *kept = trees;

		for (const int32_t *tree = trees; tree < trees + count; tree++)
		{
			int32_t own = *tree;
			int32_t next = take_step(steps, has_sets, keys, all + ~at[own]);

			at[own] = next;
			if (is_large)
				__builtin_prefetch(all + (~next & next >> 31));
			*kept = own;
			kept += (uint32_t) next >> 31;
		}
		count = (int) (kept - trees);
	}
}

void
steps_walk(const ForestSteps *steps, const int32_t *keys, const int *trees, int count,
           int32_t *walks, int32_t *leaves)
{
	for (int i = 0; i < count; i++)
	{
		walks[i] = trees[i];
		leaves[trees[i]] = ~steps->trees[trees[i]].first_step;
	}
	if (steps->has_sets)
		walk(steps, true, true, keys, walks, count, leaves);
	else if (steps->step_count > MAX_CACHED_STEPS)
		walk(steps, false, true, keys, walks, count, leaves);
	else
		walk(steps, false, false, keys, walks, count, leaves);
}
