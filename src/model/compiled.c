#include "postgres.h"

#include "access/xact.h"
#include "lib/ilist.h"
#include "utils/float.h"

#include "core/base/hash.h"
#include "model/compiled.h"
#include "model/forest.h"
#include "pg/job.h"
#include "pg/scratch.h"
#include "pg/settings.h"

/* Of envyfree.max_memory, between transactions. */
#define IDLE_SHARE 0.0625

/* They are searched one by one. */
#define MAX_KEPT_MODELS 500

typedef struct KeptModel
{
	dlist_node link;
	ModelSeal seal;
	CompiledModel compiled;
	MemoryContext memory;
	size_t bytes;
} KeptModel;

/* The last used is first. */
static dlist_head kept = DLIST_STATIC_INIT(kept);
static size_t kept_bytes;
static int kept_count;
static uint64 evictions;

static void
forget_down_to(double share, int spared)
{
	while (kept_count > spared &&
	       (kept_count > MAX_KEPT_MODELS || (double) kept_bytes > share * max_memory_bytes()))
	{
		dlist_node *link = dlist_tail_node(&kept);

		/* While rows take turns among more models than fit, the oldest is the next to be wanted. */
		for (uint64 steps = spared > 0 ? hash_mix(++evictions) % (kept_count - spared) : 0;
		     steps > 0; steps--)
			link = link->prev;

		KeptModel *victim = dlist_container(KeptModel, link, link);

		dlist_delete(link);
		kept_bytes -= victim->bytes;
		kept_count--;
		MemoryContextDelete(victim->memory);
	}
}

static void
on_transaction_event(XactEvent event, void *unused)
{
	forget_down_to(IDLE_SHARE, 0);
}

static const Model *
outline_of(const Model *model)
{
	const Jsonb *details = model_details(model);
	size_t head = sizeof(Model) + model_trees_at(model) * sizeof(double);
	size_t size = head + MODEL_PADDING * sizeof(double) + VARSIZE(details);
	Model *outline = memcpy(work_alloc(size, 1), model, head);

	SET_VARSIZE(outline, size);
	model_seal(outline)->number_count = (int64) model_trees_at(model);
	memcpy(model_details(outline), details, VARSIZE(details));
	return outline;
}

/* Until it is complete its memory is the job's, which an error frees. */
static KeptModel *
compile(Datum value)
{
	static bool is_registered;
	Job job = job_begin();
	const Model *model = (const Model *) PG_DETOAST_DATUM(value);
	Forest forest = model_trees(model);

	if (!is_registered)
		RegisterXactCallback(on_transaction_event, NULL);
	is_registered = true;
	MemoryContextSwitchTo(
	    AllocSetContextCreate(job.memory, "envyfree compiled model", ALLOCSET_START_SMALL_SIZES));

	KeptModel *entry = WORK_ALLOC(KeptModel, 1);

	entry->seal = *model_seal(model);
	entry->compiled.outline = outline_of(model);
	entry->compiled.scorer = scorer_new(&forest);
	entry->memory = CurrentMemoryContext;
	entry->bytes = MemoryContextMemAllocated(entry->memory, true);
	MemoryContextSetParent(entry->memory, TopMemoryContext);
	dlist_push_head(&kept, &entry->link);
	kept_bytes += entry->bytes;
	kept_count++;
	job_end(&job);
	forget_down_to(MODEL_CACHE_SHARE, 1);
	return entry;
}

const CompiledModel *
compiled_model(const Model *head, Datum value)
{
	dlist_iter each;

	dlist_foreach (each, &kept)
	{
		KeptModel *entry = dlist_container(KeptModel, link, each.cur);

		if (memcmp(&entry->seal, model_seal(head), sizeof(ModelSeal)) == 0)
		{
			dlist_move_head(&kept, &entry->link);
			return &entry->compiled;
		}
	}
	return &compile(value)->compiled;
}

void
reject_category_code(const double *features, int feature)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("feature %d is the code of a category, but is %s", feature + 1,
	               float8out_internal(features[feature])),
	        errhint("Build the features with ef_encode(), which keeps them in order."));
}
