#include "postgres.h"

#include "core/base/work.h"
#include "import/import.h"
#include "model/numbers.h"

Imported
imported_begin(int features, int outputs)
{
	model_check_shape(MODEL_FOREST, 1, outputs, features);
	return (Imported){{features, outputs, .base = WORK_ALLOC(double, outputs)},
	                  .categories = WORK_ALLOC(List *, features),
	                  WORK_ALLOC(bool, features)};
}

void
reject_unsupported(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
	        errmsg("ef_import does not support %s", what));
}

int
check_rounds(int wanted, int rounds)
{
	if (wanted > rounds)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("options.rounds is %d, but the model has %d", wanted, rounds));
	return wanted > 0 ? wanted : rounds;
}

List *
category_names(const Document *array)
{
	List *names = NIL;
	ListCell *cell;

	if (array->type != DOCUMENT_ARRAY || (array->number_count > 0 && array->children != NIL))
		document_reject(array, "must be an array of strings, or one of numbers");
	for (int i = 0; i < array->number_count; i++)
	{
		work_check_interrupts();
		names = lappend(names, number_text(array->numbers[i]));
	}
	foreach (cell, array->children)
	{
		const Document *name = lfirst(cell);

		names = lappend(names, (char *) (name->type != DOCUMENT_BOOLEAN ? document_string(name)
		                                 : name->is_true                ? "true"
		                                                                : "false"));
	}
	return names;
}
