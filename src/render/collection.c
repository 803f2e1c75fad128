#include "postgres.h"

#include "mb/pg_wchar.h"

#include "core/base/work.h"
#include "render/collection.h"
#include "report/sections.h"

struct Collection
{
	StateHeader header;
	uint64 used;
	char records[FLEXIBLE_ARRAY_MEMBER];
};

static const Record *
record_at(const Collection *collection, uint64 offset)
{
	return (const Record *) (collection->records + offset);
}

static bool
record_is_valid(const Record *record, uint64 room)
{
	if (room < sizeof(Record) || record->size < sizeof(Record) || record->size > room ||
	    record->size != DOUBLEALIGN(record->size))
		return false;

	const char *text = record->texts;
	const char *end = (const char *) record + record->size;

	for (int i = 0; i < TEXT_COUNT; i++)
	{
		const char *stop = memchr(text, '\0', end - text);

		if (!stop || !pg_verifymbstr(text, (int) (stop - text), true))
			return false;
		text = stop + 1;
	}
	return true;
}

static bool
collection_is_valid(const void *state, size_t size)
{
	const Collection *collection = state;

	if (collection->used == 0 || collection->used > size - sizeof(Collection))
		return false;
	for (uint64 at = 0; at < collection->used; at += record_at(collection, at)->size)
	{
		work_check_interrupts();
		if (!record_is_valid(record_at(collection, at), collection->used - at))
			return false;
	}
	return true;
}

const StateKind collection_kind = {STATE_TAG('r', 'e', 'p', 2), sizeof(Collection),
                                   collection_is_valid};
STATE_REGISTER(collection_kind)

const char *
record_text(const Record *record, RecordText which)
{
	const char *text = record->texts;

	for (int i = 0; i < (int) which; i++)
		text += strlen(text) + 1;
	return text;
}

static int
compare_reports(const Record *a, const Record *b)
{
	return strcmp(record_text(a, TEXT_REPORT), record_text(b, TEXT_REPORT));
}

static int
compare_runs(const void *left, const void *right)
{
	const Record *a = *(const Record *const *) left;
	const Record *b = *(const Record *const *) right;
	int order = compare_reports(a, b);

	work_check_interrupts();
	if (order == 0)
		order = (a->period > b->period) - (a->period < b->period);
	return order
	           ? order
	           : (a->numbers.run_at > b->numbers.run_at) - (a->numbers.run_at < b->numbers.run_at);
}

static bool
matters_later(const Record *record)
{
	return !measure_info(record_text(record, TEXT_MEASURE)).is_per_group ||
	       record_text(record, TEXT_STATUS)[0] != '\0';
}

const Record **
collection_records(const Collection *collection, int *count)
{
	int total = 0;

	for (uint64 at = 0; at < collection->used; at += record_at(collection, at)->size)
		total++;

	const Record **records = WORK_ALLOC(const Record *, total);
	const Record *latest = NULL; /* of the report's periods, or of its runs without any */
	const Record *latest_of_period = NULL;
	int first = total;

	for (uint64 at = 0, i = 0; at < collection->used; at += record_at(collection, at)->size)
		records[i++] = record_at(collection, at);
	qsort(records, total, sizeof(Record *), compare_runs);
	for (int i = total - 1; i >= 0; i--)
	{
		const Record *record = records[i];
		bool has_period = record->period != UNKNOWN_TIME;

		work_check_interrupts();
		if (!latest || compare_reports(record, latest) != 0 ||
		    has_period != (latest->period != UNKNOWN_TIME))
			latest = latest_of_period = record;
		else if (record->period != latest_of_period->period)
			latest_of_period = record;
		if (has_period && record->numbers.run_at != latest_of_period->numbers.run_at)
			continue;
		if (compare_runs(&record, &latest) == 0 || matters_later(record))
			records[--first] = record;
	}
	*count = total - first;
	return records + first;
}

static int
compare_places(const void *left, const void *right)
{
	const Record *a = *(const Record *const *) left;
	const Record *b = *(const Record *const *) right;

	work_check_interrupts();
	return (a > b) - (a < b);
}

static void
append(Collection *collection, const void *records, size_t size)
{
	memmove(collection->records + collection->used, records, size);
	collection->used += size;
}

/* A full state first drops what newer runs have replaced, so a long history stays small. */
static Collection *
make_room(Collection *collection, size_t more)
{
	if (!collection)
		return state_new(&collection_kind, sizeof(Collection) + more);
	if (sizeof(Collection) + collection->used + more <= VARSIZE(collection))
		return collection;

	int count;
	const Record **records = collection_records(collection, &count);

	qsort(records, count, sizeof(Record *), compare_places);
	collection->used = 0;
	for (int i = 0; i < count; i++)
	{
		work_check_interrupts();
		append(collection, records[i], records[i]->size);
	}

	/* With too little left free, the next records would start all this again. */
	return state_reserve(collection, sizeof(Collection) + collection->used * 3 / 2 + more);
}

Collection *
collection_add(Collection *collection, const Record *head, const char *const texts[TEXT_COUNT])
{
	size_t size = offsetof(Record, texts);

	for (int i = 0; i < TEXT_COUNT; i++)
		size += strlen(texts[i]) + 1;
	size = DOUBLEALIGN(size);
	collection = make_room(collection, size);

	Record *record = memset(collection->records + collection->used, 0, size);
	char *text = record->texts;

	*record = *head;
	record->size = (uint32) size;
	for (int i = 0; i < TEXT_COUNT; i++)
		text = stpcpy(text, texts[i]) + 1;
	collection->used += size;
	return collection;
}

void *
collection_merge(void *collection, const void *other)
{
	const Collection *more = other;

	collection = make_room(collection, more->used);
	append(collection, more->records, more->used);
	return collection;
}
