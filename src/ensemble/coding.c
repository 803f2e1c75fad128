#include "postgres.h"

#include "utils/builtins.h"

#include "ensemble/coding.h"
#include "pg/spelling.h"
#include "reading/prediction.h"

Coding
coding_new(const SourceColumn *label)
{
	return (Coding){label, prediction_type(label->type) == TEXTOID, dictionary_new(),
	                dictionary_new()};
}

static void
add_class(Dictionary *classes, const VoteRow *labels, int position, bool is_text)
{
	char digits[MAXINT8LEN + 1];

	if (is_text)
		dictionary_add(classes, VARDATA_ANY(labels->texts[position]),
		               VARSIZE_ANY_EXHDR(labels->texts[position]));
	else
		dictionary_add(classes, digits, pg_lltoa(labels->values[position], digits));
}

void
coding_add(Coding *coding, const VoteRow *labels, const uint16_t *ranks, int members)
{
	bool seen[MAX_ROW_LABELS];

	memset(seen, 0, labels->count);
	for (int member = 0; member < members; member++)
		if (!seen[ranks[member]])
		{
			seen[ranks[member]] = true;
			add_class(&coding->predicted, labels, member, coding->is_text);
		}
	add_class(&coding->labelled, labels, labels->count - 1, coding->is_text);
}

void
coding_check(const Coding *coding)
{
	List *predicted = coding->predicted.words;
	List *labelled = coding->labelled.words;
	Spellings *spellings = spellings_new(list_make1((void *) coding->label), NULL);
	const char *stranger = NULL;
	int shared = 0;
	ListCell *cell;

	foreach (cell, predicted)
		spellings_check(spellings, &(char *){lfirst(cell)});
	foreach (cell, labelled)
	{
		char *name = lfirst(cell);

		spellings_check(spellings, &name);
		if (dictionary_find(&coding->predicted, name, (int) strlen(name)) >= 0)
			shared++;
		else
			stranger = name;
	}

	/* Among more than two classes, a rare one may well be missing from either side. */
	if (stranger && list_length(labelled) > 1 &&
	    (shared == 0 || (list_length(labelled) == 2 && list_length(predicted) == 2)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("label column \"%s\" does not have the classes of predictions",
		               coding->label->name),
		        errdetail("It has \"%s\", which no member ever predicts.", stranger),
		        errhint("Pass a SELECT that spells them alike."));
}
