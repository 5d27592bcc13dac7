// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The grammar. The last statement needs no semicolon.
 *
 *   setting:  KEYWORD {VALUE} ;
 *   node:     NUMBER , PROGRAM [, [RESET] {, [NUMBER ['[' LINK ']']]}] ;
 *   channel:  NUMBER '[' HANDLE ']' , NUMBER '[' HANDLE ']' [;]
 */
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "fault.h"
#include "parse.h"
#include "scan.h"

#define SHOWN_MAX 40
#define SHOW(token) ((token)->length < SHOWN_MAX ? (token)->length : SHOWN_MAX), (token)->text

struct parser {
	struct nif *nif;
	struct nif_error *error;
	struct nif_scanner scanner;
	struct nif_token token; /* the first that has not been taken */
};

static int take(struct parser *parser)
{
	return nif_scan(&parser->scanner, &parser->token, parser->error);
}

static int unexpected(struct parser *parser, const char *expected)
{
	const struct nif_token *token = &parser->token;

	if (token->kind == NIF_END)
		return nif_fault(parser->error, token->place, "expected %s, but the file ends",
				 expected);
	return nif_fault(parser->error, token->place, "expected %s, but found '%.*s'", expected,
			 SHOW(token));
}

static int take_mark(struct parser *parser, int mark, const char *expected)
{
	return parser->token.kind == mark ? take(parser) : unexpected(parser, expected);
}

static bool is_text(const struct nif_token *token)
{
	return token->kind == NIF_WORD || token->kind == NIF_QUOTED;
}

static bool ends_statement(const struct nif_token *token)
{
	return token->kind == ';' || token->kind == NIF_END;
}

static bool ends_field(const struct nif_token *token)
{
	return token->kind == ',' || ends_statement(token);
}

/* The value of a word's digits from @start on: above INT_MAX if it is, and -1 if they are none. */
static long long number_in(const struct nif_token *token, int start)
{
	long long value = 0;

	if (token->kind != NIF_WORD || token->length <= start)
		return -1;
	for (int i = start; i < token->length; i++) {
		if (!isdigit((unsigned char)token->text[i]))
			return -1;
		if (value <= INT_MAX)
			value = 10 * value + token->text[i] - '0';
	}
	return value;
}

static int take_number(struct parser *parser, const char *what, int min, int max, int *number)
{
	long long value = number_in(&parser->token, 0);
	char expected[64];

	if (value < min || value > max) {
		snprintf(expected, sizeof(expected), "%s from %d to %d", what, min, max);
		return unexpected(parser, expected);
	}
	*number = value;
	return take(parser);
}

static int take_node_number(struct parser *parser, int min, int *number)
{
	return take_number(parser, "a node's number", min, INT_MAX, number);
}

static int take_index(struct parser *parser, const char *what, int min, int max, int *number)
{
	int error = take_mark(parser, '[', "'['") ?: take_number(parser, what, min, max, number);

	return error ?: take_mark(parser, ']', "']'");
}

/* Returns @array with room for one more than @count. It doubles at each power of two. */
static void *grow(void *array, int count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

/* Settings tune a transputer's loader, so none has any effect here. */
static int parse_setting(struct parser *parser)
{
	const struct nif_token keyword = parser->token;

	while (is_text(&parser->token))
		if (take(parser))
			return -EINVAL;
	if (ends_statement(&parser->token))
		return 0;
	return nif_fault(parser->error, keyword.place,
			 "'%.*s' starts a setting that has no ';'; add one, or make it a comment",
			 SHOW(&keyword));
}

static int parse_program(struct parser *parser, struct nif_node *node)
{
	const struct nif_token name = parser->token;

	if (!is_text(&name) || !name.length)
		return unexpected(parser, "a program's name");
	if (name.length > NIF_PROGRAM_MAX)
		return nif_fault(parser->error, name.place,
				 "a program's name may have %d bytes, and this one has %d",
				 NIF_PROGRAM_MAX, name.length);
	node->program = strndup(name.text, name.length);
	if (!node->program)
		return nif_no_memory(parser->error);
	if (take(parser))
		return -EINVAL;
	if (!is_text(&parser->token) || parser->token.place.line != name.place.line)
		return 0;
	return nif_fault(
		parser->error, parser->token.place,
		"expected ',' after the program '%.*s', but found '%.*s'; remove the space, or put the name in quotes",
		SHOW(&name), SHOW(&parser->token));
}

/* It says whose reset line, or subsystem line, a transputer hangs on. */
static int parse_reset(struct parser *parser)
{
	const struct nif_token *token = &parser->token;

	if (ends_field(token))
		return 0;
	if (number_in(token, 1) < 0 || !strchr("RrSs", token->text[0]))
		return unexpected(parser, "a reset field such as R0, or an empty one");
	return take(parser);
}

static int parse_link(struct parser *parser, struct nif_node *node, int index)
{
	struct nif_link *link;

	if (ends_field(&parser->token))
		return 0;
	if (index >= NIF_LINKS)
		return unexpected(parser, "';' after a node's four links");
	if (number_in(&parser->token, 0) < 0)
		return unexpected(parser, "a link such as 2[1], or the ';' that ends the node");
	link = &node->links[index];
	link->place = parser->token.place;
	if (take_node_number(parser, NIF_HOST, &link->node_there))
		return -EINVAL;
	if (parser->token.kind != '[')
		return 0;
	return take_index(parser, "a link", 0, NIF_LINKS - 1, &link->link_there);
}

static int parse_node(struct parser *parser, int number, struct nif_place place)
{
	struct nif *nif = parser->nif;
	struct nif_node *node;
	int error;

	if (nif->node_count == NIF_NODES_MAX)
		return nif_fault(parser->error, place,
				 "a file may have %d nodes, and this is one more", NIF_NODES_MAX);
	node = grow(nif->nodes, nif->node_count, sizeof(*node));
	if (!node)
		return nif_no_memory(parser->error);
	nif->nodes = node;
	node += nif->node_count++;
	*node = (struct nif_node){ .number = number, .place = place };
	for (int i = 0; i < NIF_LINKS; i++)
		node->links[i] = (struct nif_link){ NIF_NONE, NIF_NONE, NIF_NONE, place };

	error = take_mark(parser, ',', "',' and a program, or '[' and a handle") ?:
			parse_program(parser, node);
	if (!error && parser->token.kind == ',')
		error = take(parser) ?: parse_reset(parser);
	for (int i = 0; !error && parser->token.kind == ','; i++)
		error = take(parser) ?: parse_link(parser, node, i);
	if (error || ends_statement(&parser->token))
		return error;
	return unexpected(parser, "',' or the ';' that ends the node");
}

static int parse_end(struct parser *parser, int number, struct nif_place place)
{
	struct nif *nif = parser->nif;
	struct nif_end *end = grow(nif->ends, nif->end_count, sizeof(*end));

	if (!end)
		return nif_no_memory(parser->error);
	nif->ends = end;
	end += nif->end_count++;
	*end = (struct nif_end){ .node = number, .place = place };
	return take_index(parser, "a handle", NICAM_HANDLE_MIN, NICAM_HANDLE_MAX, &end->handle);
}

static int parse_channel(struct parser *parser, int number, struct nif_place place)
{
	int error = parse_end(parser, number, place) ?:
			    take_mark(parser, ',', "',' and the channel's other end");

	if (error)
		return error;
	place = parser->token.place;
	return take_node_number(parser, 1, &number) ?: parse_end(parser, number, place);
}

static int parse_statement(struct parser *parser)
{
	const struct nif_token first = parser->token;
	int number = 0;

	if (first.kind == ';')
		return take(parser);
	if (first.kind == NIF_WORD && isalpha((unsigned char)first.text[0]))
		return parse_setting(parser);
	if (number_in(&first, 0) < 0)
		return unexpected(parser, "a setting, a node or a channel");
	if (take_node_number(parser, 1, &number))
		return -EINVAL;
	if (parser->token.kind == '[')
		return parse_channel(parser, number, first.place);
	return parse_node(parser, number, first.place);
}

int nif_parse(struct nif *nif, const char *text, size_t length, struct nif_error *error)
{
	struct parser parser = { .nif = nif,
				 .error = error,
				 .scanner = { text, text + length, { 1, 1 } } };
	int result = take(&parser);

	while (!result && parser.token.kind != NIF_END)
		result = parse_statement(&parser);
	return result;
}
