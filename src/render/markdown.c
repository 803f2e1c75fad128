#include "postgres.h"

#include "render/markdown.h"
#include "render/setup.h"
#include "render/wording.h"
#include "report/format.h"

#define MAX_LISTED_FINDINGS 12

static bool
is_word_character(char character)
{
	return !IS_HIGHBIT_SET(character) && isalnum((unsigned char) character);
}

/* No name starts a line, so only the marks that act inside a line matter. */
static void
add_markdown_name(StringInfo text, const char *name)
{
	for (const char *at = name; *at; at++)
	{
		bool in_word = at > name && is_word_character(at[-1]) && is_word_character(at[1]);

		/* Chat programs take these three as entities, and not after a backslash. */
		if (strchr("<>&", *at))
			appendStringInfoString(text, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
		/* Only code keeps a mention from calling someone, or an address from becoming a link. */
		else if (*at == '@')
			appendStringInfo(text, "%s@%s", at > name && at[-1] == '@' ? "" : "`",
			                 at[1] == '@' ? "" : "`");
		/* GitHub links "www." and what follows, so a last www must not meet our full stop. */
		else if (strcmp(at, "www") == 0)
			appendStringInfoString(text, "&#119;");
		else if (strchr("\\`*[]|~#$!^{}", *at) || (*at == '_' && !in_word) ||
		         (*at == ':' && at[1] != ' ') ||
		         (*at == '.' && (isalpha((unsigned char) at[1]) || (at > name && at[-1] == 'w'))))
			appendStringInfo(text, "\\%c", *at);
		else
			appendStringInfoChar(text, *at);
	}
}

static void
write_finding(Writer *writer, const Finding *finding)
{
	const char *interval = interval_words(finding);

	write_text(writer, "- **%s.** ", status_word(finding->status));
	write_title(writer, finding);
	write_text(writer, ". ");
	write_meaning(writer, finding);
	if (finding->status != STATUS_NONE && finding->status != STATUS_NO_DATA)
	{
		write_text(writer, " ");
		write_limit(writer, finding);
	}
	if (interval && finding->status != STATUS_NO_DATA)
		write_text(writer, " (%s)", interval);
	write_text(writer, "\n");
}

static void
write_report(Writer *writer, const ReportView *report)
{
	const Run *run = report_last_run(report);
	int count = list_length(report->headlines);

	write_text(writer, "**%s:** ", verdict_word(run->worst));
	write_report_name(writer, report);
	write_text(writer, ". ");
	write_story(writer, report);
	write_text(writer, count > 0 ? "\n\n" : "\n");
	for (int i = 0; i < Min(count, MAX_LISTED_FINDINGS); i++)
		write_finding(writer, list_nth(report->headlines, i));
	if (count > MAX_LISTED_FINDINGS)
		write_text(writer, "- And %s more, none with a worse status.\n",
		           format_count(count - MAX_LISTED_FINDINGS));
	write_text(writer, "\n");
	write_run(writer, report);
	if (list_length(report->runs) > 1)
	{
		write_text(writer, " ");
		write_record(writer, report);
	}
	write_about(writer, report->about);
	write_text(writer, "\n");
}

char *
markdown_of_reports(List *reports)
{
	Writer writer = {.add_name = add_markdown_name, .fact_marks = {"\n- ", ": "}};
	ListCell *cell;

	initStringInfo(&writer.text);
	if (list_length(reports) > 1)
	{
		write_text(&writer, "**%s.** ", verdict_word(worst_of_reports(reports)));
		write_overview(&writer, reports);
		write_text(&writer, "\n");
	}
	foreach (cell, reports)
	{
		write_text(&writer, "%s", list_length(reports) > 1 ? "\n---\n\n" : "");
		write_report(&writer, lfirst(cell));
	}
	return writer.text.data;
}
