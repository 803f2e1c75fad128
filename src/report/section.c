#include "postgres.h"

#include <math.h>

#include "report/fields.h"
#include "report/section.h"

const AuditedKey common_audited_keys[] = {{"period", "Period"},
                                          {"time_zone", "Time zone"},
                                          {"min_people", "Fewest people"},
                                          {"max_skipped", "Share of rows that may be lost"},
                                          {"confidence", "Confidence"},
                                          {"unknown", "Read as unknown"},
                                          {NULL}};

SectionSettings
settings_read(const Options *options, SectionSettings fallback)
{
	SectionSettings settings = {
	    options_integer(options, "min_people", fallback.min_people, 1, INT64CONST(1) << 53),
	    options_number(options, "max_skipped", fallback.max_skipped, 0, 1),
	    options_number(options, "confidence", fallback.confidence, 0, 1)};

	if (settings.confidence == 0 || settings.confidence == 1)
		spec_reject(&(Spec){*options}, "confidence", "must be above 0 and below 1");
	return settings;
}

static char *
path_of(const Spec *spec, const char *key)
{
	return psprintf("%s.%s", spec->options.name, key);
}

void
spec_reject(const Spec *spec, const char *key, const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
	        errmsg("%s %s", path_of(spec, key), problem));
}

Reading *
spec_reading(const Options *options, const Reading *outer)
{
	const JsonbValue *list = options_find(options, "unknown");
	Reading *reading = palloc(sizeof(Reading));
	List *words = NIL;

	*reading = *outer;
	if (!list)
		return reading;
	if (list->type != jbvBinary || field_is_object(list))
		spec_reject(&(Spec){*options}, "unknown", "must be an array of strings or numbers");
	for (int i = 0; i < field_length(list); i++)
		words = lappend(words, field_text(field_element(list, i)));
	reading->unknown = unknown_words_of(words);
	return reading;
}

SourceColumn *
spec_column(Spec *spec, const char *key, const char *fallback)
{
	const char *name = options_text(&spec->options, key, fallback);

	if (!name)
		return NULL;
	spec->columns = lappend(spec->columns, source_column(spec->source, name, path_of(spec, key)));
	return llast(spec->columns);
}

List *
spec_columns(Spec *spec, const char *key)
{
	List *columns =
	    source_columns(spec->source, options_names(&spec->options, key), path_of(spec, key));

	spec->columns = list_concat(spec->columns, columns);
	return columns;
}

void
spec_check_distinct(const SourceColumn *one, const SourceColumn *other)
{
	if (one && other && one->position == other->position)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s and %s are both column \"%s\", so nothing could fail", one->argument,
		               other->argument, one->name));
}

double
spec_limit(Spec *spec, const char *key)
{
	return spec_limit_up_to(spec, key, 1);
}

double
spec_limit_up_to(Spec *spec, const char *key, double most)
{
	double limit = options_number(&spec->options, key, NAN, 0, most);

	if (isnan(limit) &&
	    getKeyJsonValueFromContainer(spec->options.object, key, (int) strlen(key), NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("%s is null, so nothing could fail", path_of(spec, key)),
		        errhint("Give a number, or leave the key out to measure without judging."));
	spec->has_limit |= !isnan(limit);
	return limit;
}

List *
spec_classes(const Spec *spec, const char *key)
{
	const JsonbValue *value = options_find(&spec->options, key);
	List *names = NIL;

	for (int i = 0; i < field_length(value); i++)
	{
		const JsonbValue *element = field_element(value, i);

		if (element->type == jbvBinary || element->type == jbvNull)
			spec_reject(spec, key, "must list only strings, numbers or booleans");
		names = lappend(names, field_text(element));
	}
	return names == NIL && value ? list_make1((char *) options_class(&spec->options, key)) : names;
}

Jsonb *
spec_object(const Spec *spec, const char *key)
{
	JsonbValue *value = options_find(&spec->options, key);

	if (value && !field_is_object(value))
		spec_reject(spec, key, "must be a JSON object");
	return value ? JsonbValueToJsonb(value) : NULL;
}
