// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Cuts a file's text into tokens. */
#include <stdbool.h>
#include <string.h>

#include "fault.h"
#include "scan.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0" /* A listing copied from a web page is full of them. */
#define DOS_END_OF_FILE "\x1a"

static bool at(const struct nif_scanner *scanner, const char *text)
{
	size_t length = strlen(text);

	return (size_t)(scanner->end - scanner->next) >= length &&
	       !memcmp(scanner->next, text, length);
}

static bool at_end(const struct nif_scanner *scanner)
{
	return scanner->next == scanner->end;
}

static bool at_one_of(const struct nif_scanner *scanner, const char *set)
{
	return !at_end(scanner) && *scanner->next && strchr(set, *scanner->next);
}

static bool at_control(const struct nif_scanner *scanner)
{
	return (unsigned char)*scanner->next < ' ' || *scanner->next == 0x7f;
}

static bool at_space(const struct nif_scanner *scanner)
{
	return at_one_of(scanner, " \t\n\r\f\v" DOS_END_OF_FILE) || at(scanner, NO_BREAK_SPACE) ||
	       at(scanner, BYTE_ORDER_MARK);
}

/* Passes one character of UTF-8, or one byte of ASCII. */
static void advance(struct nif_scanner *scanner)
{
	bool ascii = !(*scanner->next & 0x80);

	if (at_one_of(scanner, "\r\n") && !at(scanner, "\r\n"))
		scanner->place = (struct nif_place){ scanner->place.line + 1, 1 };
	else if (!at(scanner, BYTE_ORDER_MARK))
		scanner->place.column++;
	do
		scanner->next++;
	while (!ascii && !at_end(scanner) && (*scanner->next & 0xc0) == 0x80);
}

static int skip_block_comment(struct nif_scanner *scanner, struct nif_error *error)
{
	struct nif_place start = scanner->place;

	advance(scanner);
	do
		advance(scanner);
	while (!at_end(scanner) && !at(scanner, "*/"));
	if (at_end(scanner))
		return nif_fault(error, start, "this comment never ends; close it with */");
	advance(scanner);
	advance(scanner);
	return 0;
}

static int skip_blanks(struct nif_scanner *scanner, struct nif_error *error)
{
	for (;;) {
		if (at_space(scanner)) {
			advance(scanner);
		} else if (at(scanner, "#") || at(scanner, "//")) {
			while (!at_end(scanner) && !at_one_of(scanner, "\r\n"))
				advance(scanner);
		} else if (!at(scanner, "/*")) {
			return 0;
		} else if (skip_block_comment(scanner, error)) {
			return -EINVAL;
		}
	}
}

static int refuse_control(const struct nif_scanner *scanner, struct nif_error *error)
{
	return nif_fault(error, scanner->place,
			 "found the control character 0x%02x; save the file as plain text in UTF-8",
			 *scanner->next);
}

static int scan_quoted(struct nif_scanner *scanner, struct nif_token *token,
		       struct nif_error *error)
{
	char quote = *scanner->next;

	advance(scanner);
	token->kind = NIF_QUOTED;
	token->text = scanner->next;
	while (!at_end(scanner) && *scanner->next != quote && !at_control(scanner))
		advance(scanner);
	if (at_end(scanner) || at_one_of(scanner, "\r\n"))
		return nif_fault(error, token->place,
				 "this quote never ends; close it with %c on the same line", quote);
	if (at_control(scanner))
		return refuse_control(scanner, error);
	token->length = scanner->next - token->text;
	advance(scanner);
	return 0;
}

static int scan_word(struct nif_scanner *scanner, struct nif_token *token, struct nif_error *error)
{
	token->kind = NIF_WORD;
	while (!at_end(scanner) && !at_space(scanner) && !at_one_of(scanner, ",;[]")) {
		if (at_control(scanner))
			return refuse_control(scanner, error);
		advance(scanner);
	}
	token->length = scanner->next - token->text;
	return 0;
}

int nif_scan(struct nif_scanner *scanner, struct nif_token *token, struct nif_error *error)
{
	if (skip_blanks(scanner, error))
		return -EINVAL;
	*token = (struct nif_token){ NIF_END, scanner->next, 0, scanner->place };
	if (at_end(scanner))
		return 0;
	if (at_one_of(scanner, "\"'"))
		return scan_quoted(scanner, token, error);
	if (!at_one_of(scanner, ",;[]"))
		return scan_word(scanner, token, error);
	token->kind = (unsigned char)*scanner->next;
	token->length = 1;
	advance(scanner);
	return 0;
}
