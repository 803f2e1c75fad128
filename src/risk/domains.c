#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_enum.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "core/base/work.h"
#include "reading/spelling.h"
#include "risk/domains.h"

#define DOMAINS_HINT "Write it like '{\"sex\": [\"F\", \"M\"], \"age\": [25, 45, 65]}'."

[[noreturn]] static void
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

/* An enum takes only its exact labels. This gives the name's own, else the first that it matches.
 */
static char *
enum_label(Oid type, char *name)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	const char *folded = fold_spelling(name);
	char *found = NULL;

	for (int i = 0; i < labels->n_members; i++)
	{
		const char *label =
		    NameStr(((Form_pg_enum) GETSTRUCT(&labels->members[i]->tuple))->enumlabel);

		if (strcmp(label, name) == 0 || (!found && strcmp(fold_spelling(label), folded) == 0))
			found = pstrdup(label);
	}
	ReleaseSysCacheList(labels);
	return found ? found : name;
}

static ListedValues
read_list(const Source *source, const SourceColumn *column, const JsonbValue *list)
{
	Form_pg_attribute declared = TupleDescAttr(source->columns, column->position);
	ErrorContextCallback context = {error_context_stack, name_the_domain, (void *) column->name};
	Oid input;
	Oid input_parameter;

	if (list->type != jbvBinary || !JsonContainerIsArray(list->val.binary.data))
		reject_domains(psprintf("must have an array for \"%s\"", column->name));

	int count = (int) JsonContainerSize(list->val.binary.data);
	ListedValues listed = {true, count, WORK_ALLOC(Datum, count)};

	getTypeInputInfo(declared->atttypid, &input, &input_parameter);
	for (int i = 0; i < count; i++)
	{
		char *string =
		    listed_text(getIthJsonbValueFromContainer(list->val.binary.data, i), column->name);

		work_check_interrupts();
		if (type_is_enum(column->type))
			string = enum_label(column->type, string);
		error_context_stack = &context;
		listed.values[i] =
		    OidInputFunctionCall(input, string, input_parameter, declared->atttypmod);
		error_context_stack = context.previous;
	}
	return listed;
}

ListedValues *
domains_read(const Source *source, List *sensitive, JsonbContainer *domains)
{
	ListedValues *lists = WORK_ALLOC(ListedValues, list_length(sensitive));
	JsonbValue key;
	JsonbValue list;

	if (!domains)
		return lists;
	if (!JsonContainerIsObject(domains))
		reject_domains("must be a JSON object");

	JsonbIterator *iterator = JsonbIteratorInit(domains);

	JsonbIteratorNext(&iterator, &key, true);
	while (JsonbIteratorNext(&iterator, &key, true) == WJB_KEY)
	{
		const char *name =
		    source_column(source, pnstrdup(key.val.string.val, key.val.string.len), "domains")
		        ->name;
		int position = column_position(sensitive, name);

		if (position < 0)
			reject_domains(psprintf("has column \"%s\", which is not in sensitive", name));
		if (lists[position].is_listed)
			reject_domains(psprintf("names column \"%s\" twice", name));
		JsonbIteratorNext(&iterator, &list, true);
		lists[position] = read_list(source, list_nth(sensitive, position), &list);
	}
	return lists;
}
