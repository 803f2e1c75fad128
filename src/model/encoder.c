#include "postgres.h"

#include <math.h>

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "core/base/hash.h"
#include "core/base/work.h"
#include "model/encoder.h"
#include "pg/dictionary.h"
#include "pg/hints.h"
#include "pg/text.h"
#include "reading/spelling.h"
#include "reading/typed_value.h"

#define MAX_REMEMBERED_SPELLINGS 10000

/* In place of a category's code. */
#define CODE_UNKNOWN (-1)
#define CODE_UNSEEN (-2)

/* The category in which scikit-learn's OneHotEncoder gathers the rare ones. */
#define INFREQUENT "infrequent_sklearn"

/* The categories of one column. Each of the three dictionaries has a List of codes beside it. */
typedef struct CodeBook
{
	List *names;
	bool is_one_hot;
	int infrequent;   /* its code, or -1 */
	Dictionary exact; /* whose numbers are the codes themselves */
	Dictionary keys;
	List *key_codes; /* CODE_UNSEEN where two names share a key */
	int truth_codes[2];
	Dictionary spellings; /* the bytes of values that rows have had */
	List *spelling_codes;
} CodeBook;

typedef struct ColumnEncoder
{
	SourceColumn column;
	ValueType type;
	int feature;      /* unless it has indicators */
	List *indicators; /* for one_hot: the feature of each category */
	CodeBook *book;   /* NULL for a number */
} ColumnEncoder;

struct Encoder
{
	MemoryContext memory;
	int count;
	ColumnEncoder *columns;
};

/* Libraries change a name's spaces, and SQL users its hyphens and capitals. */
static char *
loose_name(const char *name)
{
	char *loose = fold_case(name);

	for (char *at = loose; *at; at++)
		if (!IS_HIGHBIT_SET(*at) && !isalnum((unsigned char) *at))
			*at = '_';
	return loose;
}

static int
find_column(TupleDesc columns, const char *name)
{
	const char **names = palloc0((columns->natts + 1) * sizeof(char *));
	int count = 0;

	for (int is_loose = 0; is_loose < 2; is_loose++)
	{
		const char *wanted = is_loose ? loose_name(name) : name;
		int found = -1;

		work_check_interrupts();
		for (int i = 0; i < columns->natts; i++)
		{
			const char *own = NameStr(TupleDescAttr(columns, i)->attname);

			if (TupleDescAttr(columns, i)->attisdropped)
				continue;
			if (!is_loose)
				names[count++] = own;
			if (strcmp(is_loose ? loose_name(own) : own, wanted) != 0)
				continue;
			if (found >= 0)
				ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				        errmsg("the row has more than one column for the model's feature %s",
				               quoted_name(name)));
			found = i;
		}
		if (found >= 0)
			return found;
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
	        errmsg("the row has no column for the model's feature %s", quoted_name(name)),
	        errdetail("If such a feature is one category of a column, import the model with that "
	                  "column in the option one_hot."),
	        errhint_known_names(name, names));
}

static ColumnEncoder *
add_column(Encoder *encoder, TupleDesc columns, const char *name)
{
	int position = find_column(columns, name);
	Form_pg_attribute attribute = TupleDescAttr(columns, position);
	ColumnEncoder *column = &encoder->columns[encoder->count];

	for (int i = 0; i < encoder->count; i++)
		if (encoder->columns[i].column.position == position)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
			        errmsg("column \"%s\" matches more than one of the model's features",
			               NameStr(attribute->attname)));
	column->column = (SourceColumn){pstrdup(NameStr(attribute->attname)),
	                                NULL,
	                                "a feature",
	                                position,
	                                getBaseType(attribute->atttypid),
	                                attribute->attcollation};
	encoder->count++;
	return column;
}

static void
give_book(ColumnEncoder *column, List *names)
{
	if (names == NIL)
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("the model does not name the categories of \"%s\"", column->column.name),
		    errhint(
		        "List them in the order of their codes, in the option categories of ef_import()."));
	column->type = value_type_of(&column->column);
	column->book = WORK_ALLOC(CodeBook, 1);
	*column->book = (CodeBook){names, column->indicators != NIL, .exact = dictionary_new(),
	                           .spellings = dictionary_new()};
	for (int i = 0; i < list_length(names); i++)
		dictionary_add(&column->book->exact, list_nth(names, i), (int) strlen(list_nth(names, i)));
	column->book->infrequent =
	    dictionary_find(&column->book->exact, INFREQUENT, (int) strlen(INFREQUENT));
}

int
one_hot_column(List *one_hot, const char *feature)
{
	size_t longest = 0;
	int found = -1;

	work_check_interrupts();
	for (int i = 0; i < list_length(one_hot); i++)
	{
		size_t length = strlen(list_nth(one_hot, i));

		if (length >= longest && strncmp(feature, list_nth(one_hot, i), length) == 0 &&
		    feature[length] == '_')
		{
			longest = length;
			found = i;
		}
	}
	return found;
}

static void
add_feature(Encoder *encoder, TupleDesc columns, const char *name, int feature,
            JsonbContainer *categories)
{
	ColumnEncoder *column = add_column(encoder, columns, name);
	Oid type = column->column.type;
	JsonbValue names;

	column->feature = feature;
	if (categories && getKeyJsonValueFromContainer(categories, name, (int) strlen(name), &names))
		give_book(column, model_names(names.val.binary.data));
	else if (type_is_string(type))
		column->type = value_type_of(&column->column);
	else if (!type_is_number(type) && type != BOOLOID)
		reject_column_type(&column->column, "a number");
}

Encoder *
encoder_new(const Model *model, TupleDesc columns)
{
	List *features = model_names(model_detail(model, "feature_names"));
	List *one_hot = model_names(model_detail(model, "one_hot"));
	List **values = WORK_ALLOC(List *, list_length(one_hot));
	Encoder *encoder = WORK_ALLOC(Encoder, 1);

	if (features == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the model has no names for its features"),
		        errhint("Give the option feature_names when you fit or import it."));
	*encoder = (Encoder){CurrentMemoryContext, 0,
	                     WORK_ALLOC(ColumnEncoder, list_length(features) + list_length(one_hot))};
	for (int i = 0; i < list_length(one_hot); i++)
		add_column(encoder, columns, list_nth(one_hot, i));
	for (int i = 0; i < list_length(features); i++)
	{
		char *name = list_nth(features, i);
		int column = one_hot_column(one_hot, name);

		if (column < 0)
			add_feature(encoder, columns, name, i, model_detail(model, "categories"));
		else
		{
			values[column] = lappend(values[column], name + strlen(list_nth(one_hot, column)) + 1);
			encoder->columns[column].indicators =
			    lappend_int(encoder->columns[column].indicators, i);
		}
	}
	for (int i = 0; i < list_length(one_hot); i++)
	{
		if (values[i] == NIL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			        errmsg("one_hot has \"%s\", but no feature's name starts with that and _",
			               (char *) list_nth(one_hot, i)));
		give_book(&encoder->columns[i], values[i]);
	}
	return encoder;
}

/* LightGBM writes _ for each space in a feature's name. */
static ClassName
name_in(const CodeBook *book, const char *text)
{
	char *spaced = pstrdup(text);

	for (char *at = spaced; book->is_one_hot && *at; at++)
		if (*at == '_')
			*at = ' ';
	return class_name_of(spaced);
}

static void
index_keys(CodeBook *book)
{
	Dictionary keys = dictionary_new();
	List *codes = NIL;

	book->truth_codes[false] = book->truth_codes[true] = CODE_UNSEEN;
	for (int code = 0; code < list_length(book->names); code++)
	{
		ClassName name = name_in(book, list_nth(book->names, code));
		int number = dictionary_add(&keys, name.key, (int) strlen(name.key));

		work_check_interrupts();
		if (codes != NIL && number < list_length(codes))
			lfirst_int(list_nth_cell(codes, number)) = CODE_UNSEEN;
		else
			codes = lappend_int(codes, code);
		if (name.truth != NO_TRUTH)
			book->truth_codes[name.truth] = code;
	}
	book->keys = keys;
	book->key_codes = codes;
}

static int
find_code(const Encoder *encoder, CodeBook *book, const char *text)
{
	int code = dictionary_find(&book->exact, text, (int) strlen(text));

	if (code >= 0)
		return code;
	if (book->key_codes == NIL)
	{
		MemoryContext caller = MemoryContextSwitchTo(encoder->memory);

		index_keys(book);
		MemoryContextSwitchTo(caller);
	}

	ClassName name = name_in(book, text);
	int number = dictionary_find(&book->keys, name.key, (int) strlen(name.key));

	if (number >= 0)
		return list_nth_int(book->key_codes, number);
	if (name.truth != NO_TRUTH && book->truth_codes[name.truth] >= 0)
	{
		ClassName other = class_name_of(list_nth(book->names, book->truth_codes[name.truth]));

		if (same_class(&name, &other))
			return book->truth_codes[name.truth];
	}
	return is_unknown_class(&(UnknownWords){}, text) ? CODE_UNKNOWN : CODE_UNSEEN;
}

/* Once for each column of a statement, however many calls it has. */
static void
notice_unseen(const ColumnEncoder *column, const char *text)
{
	static TimestampTz statement;
	static uint64 told;
	uint64 bit =
	    UINT64CONST(1) << hash_key(column->column.name, strlen(column->column.name), 0) % 64;

	/* Leaving out the first category is a common way to encode, so there it may be meant. */
	const char *fate = !column->indicators            ? "counts as missing"
	                   : column->book->infrequent < 0 ? "sets none of its features"
	                                                  : "counts as infrequent";

	told = statement == GetCurrentStatementStartTimestamp() ? told : 0;
	statement = GetCurrentStatementStartTimestamp();
	if (!(told & bit))
		ereport(NOTICE, errmsg("the model has no category %s for \"%s\", so that %s",
		                       quoted_name(text), column->column.name, fate));
	told |= bit;
}

static pg_noinline int
learn_code(const Encoder *encoder, const ColumnEncoder *column, Datum value, const char *bytes,
           int length)
{
	CodeBook *book = column->book;
	const char *text = value_text(&column->type, value);
	int code = find_code(encoder, book, text);

	if (code == CODE_UNSEEN)
		notice_unseen(column, text);
	if (list_length(book->spelling_codes) < MAX_REMEMBERED_SPELLINGS && length < NAMEDATALEN * 4)
	{
		MemoryContext caller = MemoryContextSwitchTo(encoder->memory);

		book->spelling_codes = lappend_int(book->spelling_codes, code);
		dictionary_add(&book->spellings, bytes, length);
		MemoryContextSwitchTo(caller);
	}
	return code;
}

static inline int
code_of(const Encoder *encoder, const ColumnEncoder *column, Datum value)
{
	int length;
	const char *bytes = value_bytes(&column->type, &value, &length);
	int number = dictionary_find(&column->book->spellings, bytes, length);

	return likely(number >= 0) ? list_nth_int(column->book->spelling_codes, number)
	                           : learn_code(encoder, column, value, bytes, length);
}

static pg_noinline double
number_in_text(const ColumnEncoder *column, Datum value)
{
	const char *text = value_text(&column->type, value);
	double number;

	if (parse_number(text, &number))
		return number;
	if (is_unknown_class(&(UnknownWords){}, text))
		return NAN;
	if (class_name_of(text).truth == NO_TRUTH)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
		        errmsg("the model takes a number for \"%s\", but the row has %s",
		               column->column.name, quoted_name(text)),
		        errhint("If the model was trained on codes, name them in its categories."));
	return class_name_of(text).truth;
}

static inline double
number_of(const ColumnEncoder *column, Datum value)
{
	switch (column->column.type)
	{
		case FLOAT8OID:
			return DatumGetFloat8(value);
		case FLOAT4OID:
			return DatumGetFloat4(value);
		case INT4OID:
			return DatumGetInt32(value);
		case INT8OID:
			return (double) DatumGetInt64(value);
		case INT2OID:
			return DatumGetInt16(value);
		case BOOLOID:
			return DatumGetBool(value);
		case NUMERICOID:
			return DatumGetFloat8(DirectFunctionCall1(numeric_float8, value));
		default:
			return number_in_text(column, value);
	}
}

void
encoder_encode(Encoder *encoder, const Datum *values, const bool *nulls, double *features)
{
	for (const ColumnEncoder *column = encoder->columns; column < encoder->columns + encoder->count;
	     column++)
	{
		Datum value = values[column->column.position];
		bool is_null = nulls[column->column.position];

		if (!column->book)
		{
			features[column->feature] = is_null ? NAN : number_of(column, value);
			continue;
		}

		int code = is_null ? CODE_UNKNOWN : code_of(encoder, column, value);

		if (!column->indicators)
			features[column->feature] = code < 0 ? NAN : (double) code;
		else if (code == CODE_UNKNOWN)
			code = dictionary_find(&column->book->exact, "nan", (int) strlen("nan"));
		code = code < 0 ? column->book->infrequent : code;
		for (int i = 0; i < list_length(column->indicators); i++)
			features[list_nth_int(column->indicators, i)] = i == code;
	}
}

List *
encoder_columns(const Encoder *encoder)
{
	List *positions = NIL;

	for (int i = 0; i < encoder->count; i++)
		positions = lappend_int(positions, encoder->columns[i].column.position);
	return positions;
}

/* Values that the model lacks, beside categories that the values lack, may well be those. */
static bool
seems_respelt(const Encoder *encoder, const ColumnEncoder *column, const Datum *values, int count)
{
	const CodeBook *book = column->book;
	bool *is_met = WORK_ALLOC(bool, list_length(book->names));
	int unseen = 0;

	for (int i = 0; i < count; i++)
	{
		int code = code_of(encoder, column, values[i]);

		unseen += code < 0;
		if (code >= 0)
			is_met[code] = true;
	}
	for (int code = 0; code < list_length(book->names) && unseen > 0; code++)
		if (!is_met[code] && code != book->infrequent &&
		    !is_unknown_class(&(UnknownWords){}, list_nth(book->names, code)))
			return true;
	return unseen == count && count > 0;
}

void
encoder_check_known(Encoder *encoder, int position, const Datum *values, int count)
{
	for (const ColumnEncoder *column = encoder->columns; column < encoder->columns + encoder->count;
	     column++)
	{
		if (column->column.position != position || !column->book ||
		    !seems_respelt(encoder, column, values, count))
			continue;

		const char **names = WORK_ALLOC(const char *, list_length(column->book->names) + 1);

		for (int i = 0; i < list_length(column->book->names); i++)
			names[i] = list_nth(column->book->names, i);
		ereport(
		    ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		    errmsg("the values of \"%s\" are not the model's, so the audit would not test it",
		           column->column.name),
		    errdetail("The model knows %s.", quoted_names(names)),
		    errhint("Pass a SELECT that spells them as the model does, or list all in domains."));
	}
}
