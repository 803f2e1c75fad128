#include "postgres.h"

#include "lib/stringinfo.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "core/base/work.h"
#include "pg/scan.h"
#include "pg/settings.h"
#include "pg/spelling.h"
#include "risk/value_combinations.h"

#define MAX_VALUES 100
#define DOMAINS_HINT "Write it like '{\"sex\": [\"F\", \"M\"], \"age\": [25, 45, 65]}'."

static void
add_value(SensitiveAttribute *attribute, Datum value)
{
	value_set_add(attribute->values, &value, 1);
	if (attribute->values->count > MAX_VALUES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("sensitive column \"%s\" has more than %d values", attribute->column->name,
		               MAX_VALUES),
		        errhint("Band it, or list a few values to try in domains."));
}

static __attribute__((noreturn)) void
reject_domains(const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("domains %s", problem),
	        errhint(DOMAINS_HINT));
}

static char *
listed_text(const JsonbValue *value, const char *name)
{
	switch (value->type)
	{
		case jbvString:
			return pnstrdup(value->val.string.val, value->val.string.len);
		case jbvNumeric:
			return numeric_normalize(value->val.numeric);
		case jbvBool:
			return pstrdup(value->val.boolean ? "true" : "false");
		default:
			reject_domains(
			    psprintf("must list only strings, numbers or booleans for \"%s\"", name));
	}
}

static void
name_the_domain(void *name)
{
	errcontext("values that domains lists for \"%s\"", (char *) name);
}

static void
list_values(SensitiveAttribute *attribute, const Source *source, const JsonbValue *list)
{
	const char *name = attribute->column->name;
	Form_pg_attribute column = TupleDescAttr(source->columns, attribute->column->position);
	ErrorContextCallback context = {error_context_stack, name_the_domain, (void *) name};
	Oid input;
	Oid input_parameter;

	if (attribute->is_listed)
		reject_domains(psprintf("names column \"%s\" twice", name));
	if (list->type != jbvBinary || !JsonContainerIsArray(list->val.binary.data))
		reject_domains(psprintf("must have an array for \"%s\"", name));
	attribute->is_listed = true;
	if (TypeCategory(attribute->column->type) == TYPCATEGORY_STRING)
		attribute->unlisted = value_set_create(column->atttypid, column->attcollation, "domains");
	getTypeInputInfo(column->atttypid, &input, &input_parameter);
	for (uint32 i = 0; i < JsonContainerSize(list->val.binary.data); i++)
	{
		char *string = listed_text(getIthJsonbValueFromContainer(list->val.binary.data, i), name);

		work_check_interrupts();
		error_context_stack = &context;

		Datum value = OidInputFunctionCall(input, string, input_parameter, column->atttypmod);

		error_context_stack = context.previous;
		if (value_set_find(attribute->values, value) < 0)
			add_value(attribute, value);
	}
}

/* Keys find their columns as other names do, but only among the sensitive ones. */
static SensitiveAttribute *
find_attribute(ValueCombinations *combinations, const char *key)
{
	const char *name = source_column(combinations->source, key, "domains")->name;

	for (int i = 0; i < combinations->attribute_count; i++)
		if (strcmp(combinations->attributes[i].column->name, name) == 0)
			return &combinations->attributes[i];
	reject_domains(psprintf("has column \"%s\", which is not in sensitive", name));
}

static void
read_domains(ValueCombinations *combinations, JsonbContainer *domains)
{
	JsonbValue key;
	JsonbValue list;

	if (!JsonContainerIsObject(domains))
		reject_domains("must be a JSON object");

	JsonbIterator *iterator = JsonbIteratorInit(domains);

	JsonbIteratorNext(&iterator, &key, true);
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		JsonbIteratorNext(&iterator, &list, true);
		list_values(find_attribute(combinations, pnstrdup(key.val.string.val, key.val.string.len)),
		            combinations->source, &list);
	}
}

static void
check_combinations(const ValueCombinations *combinations)
{
	double count = 1;

	for (int i = 0; i < combinations->attribute_count; i++)
	{
		const SensitiveAttribute *attribute = &combinations->attributes[i];

		count *=
		    Max(attribute->values->count, 2) +
		    (attribute->has_outsiders && expression_reads(combinations->model, attribute->column));
	}
	if (count > max_combinations)
		ereport(
		    ERROR, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
		    errmsg("the sensitive columns have at least %g combinations of values, but "
		           "envyfree.max_combinations is %d",
		           count, max_combinations),
		    errdetail("NULL counts as one more value, and so do those that domains leaves out."),
		    errhint("Audit fewer columns at once, list fewer values in domains, or raise "
		            "envyfree.max_combinations."));
}

static void
add_outsider(const ValueCombinations *combinations, SensitiveAttribute *attribute, Datum value,
             bool is_null)
{
	ValueSet *unlisted = attribute->unlisted;

	if (!attribute->has_outsiders)
	{
		attribute->has_outsiders = true;
		check_combinations(combinations);
	}
	if (!is_null && unlisted && unlisted->count < MAX_VALUES && value_set_find(unlisted, value) < 0)
		value_set_add(unlisted, &value, 1);
}

static void
observe_row(TupleTableSlot *row, void *context)
{
	ValueCombinations *combinations = context;

	combinations->rows++;
	for (int i = 0; i < combinations->attribute_count; i++)
	{
		SensitiveAttribute *attribute = &combinations->attributes[i];

		if (likely(!row->tts_isnull[i] &&
		           value_set_find(attribute->values, row->tts_values[i]) >= 0))
			continue;
		if (row->tts_isnull[i] || attribute->is_listed)
			add_outsider(combinations, attribute, row->tts_values[i], row->tts_isnull[i]);
		else
		{
			add_value(attribute, row->tts_values[i]);
			check_combinations(combinations);
		}
	}
}

static void
add_attribute(ValueCombinations *combinations, const SourceColumn *column)
{
	SensitiveAttribute *attribute = &combinations->attributes[combinations->attribute_count++];
	Form_pg_attribute declared = TupleDescAttr(combinations->source->columns, column->position);

	if (type_is_array(column->type) || type_is_rowtype(column->type))
		reject_column_type(column, "a single value");
	attribute->column = column;
	attribute->values = value_set_create(declared->atttypid, declared->attcollation,
	                                     psprintf("sensitive column \"%s\"", column->name));
	attribute->axis = -1;
}

/* A second spelling would count as a change that changes nothing, and dilute the risk. */
static void
name_values(SensitiveAttribute *attribute)
{
	Spellings *spellings = spellings_new(list_make1((void *) attribute->column), "domains");

	attribute->texts = WORK_ALLOC(char *, attribute->values->count);
	for (int position = 0; position < attribute->values->count; position++)
	{
		attribute->texts[position] = value_set_text(attribute->values, position);
		if (!attribute->is_listed)
			spellings_check(spellings, &attribute->texts[position]);
	}
}

/* The model would not know the listed spelling, and so would not react to it. */
static void
check_listed_spellings(const SensitiveAttribute *attribute)
{
	for (int i = 0; attribute->unlisted && i < attribute->unlisted->count; i++)
	{
		char *stored = value_set_text(attribute->unlisted, i);
		char *folded = fold_spelling(stored);

		for (int position = 0; position < attribute->values->count; position++)
		{
			char *listed = fold_spelling(attribute->texts[position]);

			work_check_interrupts();
			if (strcmp(folded, listed) == 0)
				ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				        errmsg("domains lists \"%s\" for column \"%s\", which has \"%s\"",
				               attribute->texts[position], attribute->column->name, stored),
				        errhint("Spell it as the column does, or list both."));
			pfree(listed);
		}
	}
}

ValueCombinations *
combinations_observe(Source *source, const Expression *model, List *sensitive,
                     JsonbContainer *domains)
{
	ValueCombinations *combinations = WORK_ALLOC(ValueCombinations, 1);
	StringInfoData query;

	combinations->source = source;
	combinations->model = model;
	combinations->attributes = WORK_ALLOC(SensitiveAttribute, list_length(sensitive));
	initStringInfo(&query);
	for (int i = 0; i < list_length(sensitive); i++)
	{
		const SourceColumn *column = list_nth(sensitive, i);

		add_attribute(combinations, column);
		appendStringInfo(&query, "%s %s", i == 0 ? "SELECT" : ",", column->sql);
	}
	appendStringInfo(&query, " FROM %s", source->sql);
	if (domains)
		read_domains(combinations, domains);
	check_combinations(combinations);
	source_scan(
	    source,
	    &(SourceScan){.query = query.data, .handle_row = observe_row, .context = combinations});

	for (int i = 0; i < combinations->attribute_count; i++)
	{
		name_values(&combinations->attributes[i]);
		check_listed_spellings(&combinations->attributes[i]);
	}
	return combinations;
}

static void
check_values(const SensitiveAttribute *attribute)
{
	if (attribute->values->count < 2)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("sensitive column \"%s\" has %s, so the audit would test nothing",
		               attribute->column->name,
		               attribute->values->count == 0
		                   ? "no value"
		                   : psprintf("only the value \"%s\"", attribute->texts[0])),
		        errhint("List two or more values to try in domains."));
}

static int
slot_count(const SensitiveAttribute *attribute)
{
	return attribute->values->count + attribute->has_outsiders;
}

void
combinations_lay_out(ValueCombinations *combinations)
{
	double count = 1;

	if (combinations->rows == 0)
		ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
		        errmsg("source has no rows, so the audit would test nothing"));
	for (int i = 0; i < combinations->attribute_count; i++)
	{
		SensitiveAttribute *attribute = &combinations->attributes[i];

		check_values(attribute);
		if (!expression_reads(combinations->model, attribute->column))
			continue;
		attribute->axis = combinations->axis_count;
		combinations->axes[combinations->axis_count++] = attribute;
		count *= slot_count(attribute);
	}

	/* Each combination is an element of the arrays that a query builds and takes apart. */
	if (count > (double) (MaxAllocSize / sizeof(Datum)) / 2)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("an audit cannot try %.0f combinations of values", count),
		        errhint("Audit fewer columns at once."));
	combinations->slots = WORK_ALLOC(uint8, (size_t) count * combinations->axis_count);
	combinations->outside_axes = WORK_ALLOC(uint32, (size_t) count);
	combinations->count = (int) count;

	int stride = combinations->count;

	for (int axis = 0; axis < combinations->axis_count; axis++)
	{
		SensitiveAttribute *attribute = combinations->axes[axis];

		attribute->stride = stride /= slot_count(attribute);
		for (int combination = 0; combination < combinations->count; combination++)
		{
			int slot = combination / stride % slot_count(attribute);

			work_check_interrupts();
			combinations->slots[(size_t) combination * combinations->axis_count + axis] = slot;
			combinations->outside_axes[combination] |= (uint32) (slot == attribute->values->count)
			                                           << axis;
		}
	}
}
