// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The reader of network information files, and the routes over their links. */
#include <kselftest_harness.h>

#include "tools/nif/route.h"

#define PAIR "1,a,R0,0,2[0];2,a,R1,1[1];"

static struct nif_error error;

/* From a buffer of the exact size, so that a sanitizer sees any read beyond it. */
static int read_bytes(struct nif *nif, const char *text, size_t length)
{
	char *copy = malloc(length ?: 1);
	int result;

	if (!copy)
		abort();
	result = nif_read(nif, memcpy(copy, text, length), length, &error);
	free(copy);
	return result;
}

static void print_node(const struct nif *nif, int rank, FILE *out)
{
	const struct nif_node *node = &nif->nodes[rank];
	struct nicam_wire wires[8];

	fprintf(out, "%d <%s>", node->number, node->program);
	for (int i = 0; i < NIF_LINKS; i++)
		if (node->links[i].rank_there != NIF_NONE)
			fprintf(out, " %d:r%d[%d]", i, node->links[i].rank_there,
				node->links[i].link_there);
	nif_wires(nif, rank, wires);
	for (int i = 0; i < node->end_count; i++)
		fprintf(out, " %d=%d/r%d[%d]", wires[i].handle, wires[i].node_there,
			wires[i].rank_there, wires[i].handle_there);
	fputs("; ", out);
}

/* What the text means, with links as LINK:rRANK[LINK] and wires as HANDLE=NODE/rRANK[HANDLE]. */
static const char *meaning(const char *text)
{
	static char result[1024];
	FILE *out = fmemopen(result, sizeof(result), "w");
	struct nif nif;

	if (read_bytes(&nif, text, strlen(text)))
		fprintf(out, "%d:%d: %s", error.place.line, error.place.column, error.text);
	for (int rank = 0; rank < nif.node_count; rank++)
		print_node(&nif, rank, out);
	nif_free(&nif);
	fclose(out);
	return result;
}

TEST(every_spelling_of_a_file_means_the_same)
{
	static const char *const spellings[] = {
		("buffer_size   200;\nhost_server   CIO.EXE;\nlevel_timeout 400;\n\nvchan;\n\n"
		 "  1, Go, R0, 0    ,      , 2[1] ,  ;\n  2, Go, R1, 3[1] , 1[2] ,      ,  ;\n"
		 "  3, Go, R2,      , 2[0] ,      ,  ;\n\n1[2],3[3];\n3[4],2[9];\n"),
		("decode_timeout 2000; vchan; 1, Go, R0, 0, , 2[1], ; 2, Go, R1, 3[1], 1[2], , ; "
		 "3, Go, R2, , 2[0], , ; 1[2],3[3] 3[4],2[9]"),
		("\xef\xbb\xbfVCHAN;\r\n\r\n1,\tGo,\tr0,0,,2[1];\r\n2,Go,S1,3[1],1[2];\r\n"
		 "3,Go,,,2[0];\r\n1[2],3[3]\r\n3[4],2[9]\r\n\x1a"),
		("# it's one\r1,Go,R0,0,,2[1]; // two; 4,x;\r/* 3[5],\n**/2,'Go',R1,3[1],1[2];"
		 "3,\"Go\",R2,,2[0];;1 [ 2 ] ,\xc2\xa0"
		 "3[3] 3[04],2[9] #"),
		("Host_Server c:\\lsc\\cio.exe -v; 1[2],3[3]; 3,Go,R2,,2; 3[4],2[9]; "
		 "2,Go,R1,3,1[2]; 1,Go,R0,0,,2,,,"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		EXPECT_STREQ("1 <Go> 2:r1[1] 2=3/r2[3]; 2 <Go> 0:r2[1] 1:r0[2] 9=3/r2[4]; "
			     "3 <Go> 1:r1[0] 3=1/r0[2] 4=2/r1[9]; ",
			     meaning(spellings[i]));
}

TEST(ranks_follow_rising_numbers)
{
	EXPECT_STREQ("7 <b> 2=2147483647/r2[32767]; 30 <c>; 2147483647 <a> 32767=7/r0[2]; ",
		     meaning("2147483647,a; 7,b; 30,c; 7[2],2147483647[32767]"));
}

TEST(a_channel_within_a_node_has_two_wires)
{
	EXPECT_STREQ("1 <a> 2=1/r0[3] 3=1/r0[2]; ", meaning("1,a,R0,0; 1[2],1[3]"));
}

TEST(programs_keep_their_text)
{
	EXPECT_STREQ("1 <../Bin//a#1.x>; 2 <my; \"own\", [#2]>; 3 <it's>; 4 <9\xc3\xa9>; ",
		     meaning("1,../Bin//a#1.x; 2,'my; \"own\", [#2]'; 3,it's; 4,9\xc3\xa9"));
}

TEST(cables_may_be_parallel_or_loop_back)
{
	EXPECT_STREQ("1 <a> 0:r1[0] 1:r1[1] 2:r0[3] 3:r0[2]; 2 <a> 0:r0[0] 1:r0[1]; ",
		     meaning("1,a,R0,2,2,1[3],1[2]; 2,a,R1,1,1"));
}

TEST(a_fault_is_named_with_its_line_and_column)
{
	static const char *const faults[][2] = {
		{ "vchan;\r\n1, ex mpl2, R0;", "2:7: expected ',' after the program 'ex'" },
		{ "\xef\xbb\xbf"
		  "1,\xc3\xa9 b",
		  "1:5: expected ',' after the program" },
		{ "1,a,R0,2[1];\n2,a,R1,1[0]",
		  "1:8: link 0 of node 1 leads to 2[1], but that link, at line 2, is empty" },
		{ "1,a,R0,2[0];2,a,R1,1[1]",
		  "1:8: link 0 of node 1 leads to 2[0], but that link, at line 1, is 1[1] and" },
		{ "1,a,R0,2;2,a", "1:8: link 0 of node 1 leads to node 2, which has no link back" },
		{ "1,a,R0,1[0]", "1:8: link 0 of node 1 leads to itself" },
		{ "1,a,R0,2[4]", "1:10: expected a link from 0 to 3" },
		{ "1,a,R0,,,,,2[0]", "1:12: expected ';' after a node's four links" },
		{ "1,a,R0,0,5[0]", "1:10: there is no node 5" },
		{ PAIR "\n1[2], 3[2]", "2:7: there is no node 3" },
		{ PAIR "\n 3,a,R2,,;", "2:2: node 3 is unreachable from node 1" },
		{ PAIR "\n1,b;", "2:1: node 1 is already defined at line 1, column 1" },
		{ PAIR "\n1[1],2[2]", "2:3: expected a handle from 2 to 32767, but found '1'" },
		{ PAIR "\n1[2],2[32768]", "2:8: expected a handle from 2 to 32767" },
		{ PAIR "\n1[18446744073709551618],2[2]", "2:3: expected a handle" },
		{ PAIR "\n1[2],2[2]\n2[3],1[2]",
		  "3:6: handle 2 of node 1 is already wired at line 2, column 1" },
		{ PAIR "\n1[2],1[2]", "2:6: handle 2 of node 1 is already wired" },
		{ PAIR "\n1[2]",
		  "2:5: expected ',' and the channel's other end, but the file ends" },
		{ "1,a,R0,0\n2,a", "2:1: expected ',' or the ';' that ends the node" },
		{ "1,a,0,2[0]", "1:5: expected a reset field" },
		{ "1,,R0", "1:3: expected a program's name" },
		{ "0,a", "1:1: expected a node's number from 1" },
		{ "\nvchan\n1,a;", "2:1: 'vchan' starts a setting that has no ';'" },
		{ "1,\"a;\n2,\"b\"", "1:3: this quote never ends" },
		{ "1,a; /*/", "1:6: this comment never ends" },
		{ "1,a\033[2J", "1:4: found the control character 0x1b" },
		{ "vchan;", "0:0: it has no node" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		char start[128];

		snprintf(start, sizeof(start), "%.*s", (int)strlen(faults[i][1]),
			 meaning(faults[i][0]));
		EXPECT_STREQ(faults[i][1], start);
	}
}

TEST(a_file_cut_short_is_never_read_past_its_end)
{
	static const char text[] =
		"\xef\xbb\xbf/* c */ vchan;\r\n1,'a',R0,0,2[0]; 2,a,R1,1[1]; 1[2],2[2]";
	struct nif nif;
	int loaded = 0;

	for (size_t length = 0; length < sizeof(text); length++) {
		loaded += !read_bytes(&nif, text, length);
		nif_free(&nif);
	}
	/* Six cuts before the link to node 2, four after that node, and the whole. */
	EXPECT_EQ(11, loaded);
}

/* A grid whose node numbers run along its rows. If @wraps, a torus. */
static int read_grid(struct nif *nif, int width, int height, bool wraps)
{
	static const int steps[NIF_LINKS][2] = { { 1, 0 }, { -1, 0 }, { 0, 1 }, { 0, -1 } };
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);
	int result;

	for (int rank = 0; rank < width * height; rank++) {
		fprintf(out, "%d,a,R0", rank + 1);
		for (int i = 0; i < NIF_LINKS; i++) {
			int x = rank % width + steps[i][0], y = rank / width + steps[i][1];

			fputc(',', out);
			if (wraps || (x >= 0 && x < width && y >= 0 && y < height))
				fprintf(out, "%d[%d]",
					(y + height) % height * width + (x + width) % width + 1,
					i ^ 1);
		}
		fputs(";\n", out);
	}
	fclose(out);
	result = read_bytes(nif, text, length);
	free(text);
	return result;
}

TEST(limits_are_exact)
{
	struct nif nif;

	ASSERT_EQ(0, read_grid(&nif, NIF_NODES_MAX, 1, false));
	nif_free(&nif);
	EXPECT_EQ(-EINVAL, read_grid(&nif, NIF_NODES_MAX + 1, 1, false));
	EXPECT_EQ(NIF_NODES_MAX + 1, error.place.line);

	EXPECT_EQ(-EINVAL, nif_read(&nif, "", NIF_BYTES_MAX + 1, &error));
	EXPECT_STREQ("a file may have 16 MiB, and this one has more", error.text);

	for (int hops = NIF_HOPS_MAX; hops <= NIF_HOPS_MAX + 1; hops++) {
		ASSERT_EQ(0, read_grid(&nif, hops + 1, 1, false));
		EXPECT_EQ(hops > NIF_HOPS_MAX ? -EINVAL : 0, nif_routes_check(&nif, &error));
		nif_free(&nif);
	}
}

#define SIDE 6

static int distance_around(int a, int b)
{
	int straight = abs(a - b);

	return straight < SIDE - straight ? straight : SIDE - straight;
}

TEST(paths_on_a_torus_are_shortest_and_the_same_both_ways)
{
	struct nif_route routes[SIDE * SIDE][SIDE * SIDE];
	struct nif nif;

	ASSERT_EQ(0, read_grid(&nif, SIDE, SIDE, true));
	for (int rank = 0; rank < SIDE * SIDE; rank++)
		ASSERT_EQ(0, nif_routes_from(&nif, rank, routes[rank], &error));
	for (int from = 0; from < SIDE * SIDE; from++) {
		for (int to = 0; to < SIDE * SIDE; to++) {
			int at = from, hops = distance_around(from % SIDE, to % SIDE) +
					      distance_around(from / SIDE, to / SIDE);

			ASSERT_EQ(hops, routes[from][to].hops);
			while (hops--) {
				struct nif_link link = nif.nodes[at].links[routes[at][to].link];

				at = link.rank_there;
				ASSERT_EQ(link.link_there, routes[at][from].link);
			}
			ASSERT_EQ(to, at);
		}
	}
	nif_free(&nif);
}

TEST_HARNESS_MAIN
