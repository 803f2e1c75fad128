#include "postgres.h"

#include "miscadmin.h"

#include "core/ensemble/vote.h"
#include "ensemble/text_votes.h"

/* One of the row's distinct spellings. */
typedef struct RowClass
{
	const ClassName *name;
	const char *key;   /* equal for one class */
	const char *first; /* of its class's folded spellings in the row, by bytes */
	int spelling;
} RowClass;

static int
compare_texts(const text *a, const text *b)
{
	int a_size = (int) VARSIZE_ANY_EXHDR(a);
	int b_size = (int) VARSIZE_ANY_EXHDR(b);
	int order = memcmp(VARDATA_ANY(a), VARDATA_ANY(b), Min(a_size, b_size));

	return order != 0 ? order : a_size - b_size;
}

#define ST_SORT sort_positions
#define ST_ELEMENT_TYPE int
#define ST_COMPARE(a, b, texts) compare_texts((texts)[*(a)], (texts)[*(b)])
#define ST_COMPARE_ARG_TYPE const text *const
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

/* Text holds no zero byte, so up to 8 bytes make an integer of their own. False if one is longer.
 */
static bool
pack_short_texts(const text *const *texts, int count, int64_t *packed)
{
	for (int i = 0; i < count; i++)
	{
		size_t size = VARSIZE_ANY_EXHDR(texts[i]);
		const uint8 *bytes = (const uint8 *) VARDATA_ANY(texts[i]);
		uint64 word = 0;

		if (size > sizeof(word))
			return false;
		for (size_t byte = 0; byte < size; byte++)
			word = word << 8 | bytes[byte];
		packed[i] = (int64) word;
	}
	return true;
}

/* Numbers the distinct spellings from 0, so that each is read once. Returns how many there are. */
static int
number_spellings(const text *const *texts, int count, uint16_t *numbers)
{
	int64_t packed[MAX_ROW_LABELS];
	int order[MAX_ROW_LABELS];
	int distinct = 0;

	if (pack_short_texts(texts, count, packed))
	{
		labels_rank(packed, count, numbers, &distinct);
		return distinct;
	}
	for (int i = 0; i < count; i++)
		order[i] = i;
	sort_positions(order, count, texts);
	for (int i = 0; i < count; i++)
	{
		distinct += i == 0 || compare_texts(texts[order[i - 1]], texts[order[i]]) != 0;
		numbers[order[i]] = distinct - 1;
	}
	return distinct;
}

/* Y joins true, and N false, unless the row has T or F to be confused with. */
static void
join_letters(RowClass *classes, int count)
{
	bool has_letter[2] = {false, false};

	for (int i = 0; i < count; i++)
		if (class_is_letter(classes[i].name) && classes[i].key[0] == '0' + classes[i].name->truth)
			has_letter[classes[i].name->truth] = true;
	for (int i = 0; i < count; i++)
		if (classes[i].name->truth != NO_TRUTH && !has_letter[classes[i].name->truth])
			classes[i].key = classes[i].name->truth ? "1" : "0";
}

static int
compare_keys(const void *left, const void *right)
{
	const RowClass *a = left;
	const RowClass *b = right;
	int order = strcmp(a->key, b->key);

	return order ? order : strcmp(a->first, b->first);
}

static double
class_size(const ClassName *name)
{
	return name->truth != NO_TRUTH ? name->truth : name->number;
}

static int
compare_classes(const void *left, const void *right, void *by_size)
{
	const RowClass *a = left;
	const RowClass *b = right;

	if (*(bool *) by_size && class_size(a->name) != class_size(b->name))
		return class_size(a->name) < class_size(b->name) ? -1 : 1;
	return strcmp(a->first, b->first);
}

/* Puts the classes in order, with the spellings of each together. */
static void
sort_classes(RowClass *classes, int count)
{
	bool by_size = true;

	for (int i = 0; i < count; i++)
		by_size &= !isnan(class_size(classes[i].name));
	join_letters(classes, count);
	qsort(classes, count, sizeof(RowClass), compare_keys);
	for (int i = 1; i < count; i++)
		if (strcmp(classes[i - 1].key, classes[i].key) == 0)
			classes[i].first = classes[i - 1].first;
	qsort_arg(classes, count, sizeof(RowClass), compare_classes, &by_size);
}

bool
label_texts(ClassReader *reader, const text *const *texts, int count, int64_t *labels)
{
	uint16_t spelling_of[MAX_ROW_LABELS];
	int64_t label_of[MAX_ROW_LABELS];
	RowClass classes[MAX_ROW_LABELS];
	int spellings = number_spellings(texts, count, spelling_of);
	ScoreSigns signs = {};
	int known = 0;

	memset(label_of, 0, spellings * sizeof(int64_t));
	for (int i = 0, met = 0; met < spellings; i++)
	{
		if (label_of[spelling_of[i]] == NAN_LABEL)
			continue;

		const ClassName *name = class_read(reader, PointerGetDatum(texts[i]));

		met++;
		label_of[spelling_of[i]] = NAN_LABEL;
		if (!name)
			continue;
		score_signs_add(&signs, name, 1);
		classes[known++] = (RowClass){name, name->key, name->folded, spelling_of[i]};
	}
	score_signs_check(&signs, "predictions");
	sort_classes(classes, known);
	for (int i = 0, label = 0; i < known; i++)
	{
		label += i > 0 && strcmp(classes[i - 1].key, classes[i].key) != 0;
		label_of[classes[i].spelling] = label;
	}
	for (int i = 0; i < count; i++)
		labels[i] = label_of[spelling_of[i]];
	return known < spellings;
}
