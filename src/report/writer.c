#include "postgres.h"

#include "core/base/work.h"
#include "pg/text.h"
#include "report/fields.h"
#include "report/writer.h"

#define MAX_NAME_BYTES 400

/* Controls would break a line, and direction marks could reorder the words around a name. */
static bool
is_hidden(const unsigned char *character, int encoding)
{
	pg_wchar code = encoding == PG_UTF8 ? utf8_to_unicode(character) : *character;

	return code < 0x20 || code == 0x7f || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

void
write_name(Writer *writer, const char *name)
{
	int encoding = string_encoding(name);
	int shown = clipped_length(name, MAX_NAME_BYTES);
	char clean[MAX_NAME_BYTES + 1];
	int filled = 0;

	work_check_interrupts();
	for (int at = 0, width; at < shown; at += width)
	{
		width = pg_encoding_mblen(encoding, name + at);
		if (is_hidden((const unsigned char *) name + at, encoding))
			clean[filled++] = ' ';
		else
		{
			memcpy(clean + filled, name + at, width);
			filled += width;
		}
	}
	clean[filled] = '\0';
	writer->add_name(&writer->text, name[0] ? clean : "(empty)");
	write_text(writer, "%s", name[shown] ? "..." : "");
}

void
write_group(Writer *writer, const JsonbValue *group, bool with_keys)
{
	if (!field_is_object(group))
		write_name(writer, field_text(group));
	for (Members member = field_members(group); field_next(&member);)
	{
		const char *value = field_text(&member.value);
		bool is_bound = strncmp(value, "<= ", 3) == 0 || strncmp(value, ">= ", 3) == 0;
		/* A bare code says nothing in a sentence. */
		bool is_code = value[0] && value[strspn(value, "0123456789")] == '\0';

		write_text(writer, "%s", member.position == 0 ? "" : with_keys ? ", " : " / ");
		if (with_keys || is_code)
		{
			write_name(writer, member.key);
			write_text(writer, with_keys && !is_bound ? " = " : " ");
		}
		if (member.value.type == jbvNull)
			write_text(writer, "(unknown)");
		else
			write_name(writer, value);
	}
}

void
write_group_keys(Writer *writer, const JsonbValue *group)
{
	for (Members member = field_members(group); field_next(&member);)
	{
		write_text(writer, "%s", member.position > 0 ? " and " : "");
		write_name(writer, member.key);
	}
}

void
write_names(Writer *writer, const JsonbValue *names, const char *joint)
{
	for (int i = 0; i < field_length(names); i++)
	{
		write_text(writer, "%s", i > 0 ? joint : "");
		write_name(writer, field_text(field_element(names, i)));
	}
}

void
write_fact(Writer *writer, const char *label)
{
	write_text(writer, "%s", writer->fact_marks[0]);
	write_name(writer, label);
	write_text(writer, "%s", writer->fact_marks[1]);
}

void
write_value(Writer *writer, const JsonbValue *value)
{
	if (!value || value->type == jbvNull)
		write_text(writer, "not stated");
	else if (field_length(value) > 0)
		write_names(writer, value, ", ");
	else
		write_group(writer, value, true);
}
