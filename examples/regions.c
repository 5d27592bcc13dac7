// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* regions IMAGE [OUT.png]: joins the 4-neighbours of equal value in a PGM or a PNG. */
#include <endian.h>
#include <err.h>
#include <netpbm/pam.h>
#include <nicam/plane.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

/* A pixel's samples are kept together, in the narrowest cell that holds them. */
struct image {
	long rows, columns, order; /* A cell has 2 to the power of order bytes. */
};

/* nicam has already said what went wrong. */
static void need(int result)
{
	if (result < 0)
		exit(EXIT_FAILURE);
}

static char *new_pixels(const char *path, struct image *image, long rows, long columns,
			size_t bytes)
{
	char *pixels;

	if (rows > NICAM_SIDE_MAX || columns > NICAM_SIDE_MAX || bytes > sizeof(uint64_t))
		errx(EXIT_FAILURE, "%s: an image can have %d pixels on a side, of 8 bytes each",
		     path, NICAM_SIDE_MAX);
	*image = (struct image){ rows, columns, bytes > 4 ? 3 : bytes > 2 ? 2 : bytes > 1 };
	pixels = calloc(rows * columns, 1 << image->order);
	if (!pixels)
		err(EXIT_FAILURE, "%s", path);
	return pixels;
}

static void refuse_png(png_structp png, const char *reason)
{
	errx(EXIT_FAILURE, "%s: %s", (char *)png_get_error_ptr(png), reason);
}

static char *read_png(char *path, FILE *file, struct image *image)
{
	png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, path, refuse_png, NULL);
	png_infop info = png_create_info_struct(png);
	size_t bytes;
	char *pixels;

	if (!info)
		err(EXIT_FAILURE, "%s", path);
	png_init_io(png, file);
	png_set_user_limits(png, NICAM_SIDE_MAX, NICAM_SIDE_MAX);
	png_read_png(png, info, PNG_TRANSFORM_EXPAND, NULL);
	bytes = png_get_channels(png, info) * png_get_bit_depth(png, info) / 8;
	pixels = new_pixels(path, image, png_get_image_height(png, info),
			    png_get_image_width(png, info), bytes);
	for (long row = 0; row < image->rows; row++) {
		const png_byte *line = png_get_rows(png, info)[row];

		for (long column = 0; column < image->columns; column++)
			memcpy(pixels + ((row * image->columns + column) << image->order),
			       line + column * bytes, bytes);
	}
	png_destroy_read_struct(&png, &info, NULL);
	return pixels;
}

/* libnetpbm wants white space after the last number, which an editor may leave out. */
static FILE *with_final_newline(const char *path, FILE *file, char **text)
{
	size_t room = 0;
	ssize_t length = getdelim(text, &room, '\0', file);
	FILE *copy;

	if (length < 0)
		errx(EXIT_FAILURE, "%s: there are no pixels after the header", path);
	(*text)[length] = '\n';
	copy = fmemopen(*text, length + 1, "r");
	if (!copy)
		err(EXIT_FAILURE, "%s", path);
	return copy;
}

/* libnetpbm explains what is wrong with a file, and exits. */
static char *read_pgm(const char *path, FILE *file, struct image *image)
{
	char *pixels, *text = NULL;
	struct pam pam;
	tuple *line;

	pm_init(path, 0);
	pnm_readpaminit(file, &pam, PAM_STRUCT_SIZE(tuple_type));
	pixels = new_pixels(path, image, pam.height, pam.width,
			    (size_t)pam.depth * pam.bytes_per_sample);
	if (pam.format == PGM_FORMAT || pam.format == PPM_FORMAT)
		pam.file = with_final_newline(path, file, &text);
	line = pnm_allocpamrow(&pam);
	for (long row = 0; row < image->rows; row++) {
		pnm_readpamrow(&pam, line);
		for (long column = 0; column < image->columns; column++) {
			char *cell = pixels + ((row * image->columns + column) << image->order);

			for (unsigned int i = 0; i < pam.depth * pam.bytes_per_sample; i++)
				cell[i] = (char)(line[column][i % pam.depth] >> i / pam.depth * 8);
		}
	}
	pnm_freepamrow(line);
	if (text)
		fclose(pam.file);
	free(text);
	return pixels;
}

static char *read_image(char *path, struct image *image)
{
	FILE *file = fopen(path, "rb");
	char *pixels;
	int first;

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	first = getc(file);
	if (first != 'P' && first != 0x89)
		errx(EXIT_FAILURE, "%s: this is neither a PGM nor a PNG", path);
	ungetc(first, file);
	pixels = first == 'P' ? read_pgm(path, file, image) : read_png(path, file, image);
	fclose(file);
	return pixels;
}

/* An odd factor gives each of the first 2^24 regions a colour of its own. */
static void draw(const char *path, struct nicam_port *port, const struct image *image,
		 struct nicam_plane *labels)
{
	png_image out = { .version = PNG_IMAGE_VERSION,
			  .width = image->columns,
			  .height = image->rows,
			  .format = PNG_FORMAT_RGBA };
	uint32_t *whole =
		nicam_rank(port) ? NULL : calloc(image->rows * image->columns, sizeof(*whole));

	if (!whole && !nicam_rank(port))
		err(EXIT_FAILURE, "%s", path);
	need(nicam_plane_gather(labels, 0, whole));
	if (!whole)
		return;
	for (long i = 0; i < image->rows * image->columns; i++)
		whole[i] = htole32((whole[i] + 1) * 0x9e3779 | 0xff000000);
	if (!png_image_write_to_file(&out, path, 0, whole, 0, NULL))
		errx(EXIT_FAILURE, "%s: %s", path, out.message);
	free(whole);
}

int main(int argc, char **argv)
{
	struct nicam_plane *values, *counts;
	struct nicam_regions *regions;
	union nicam_total largest;
	struct nicam_port *port;
	struct nicam_grid *grid;
	struct image image;
	char *pixels = NULL;

	if (argc < 2 || argc > 3)
		errx(2, "usage: regions IMAGE [OUT.png]");
	need(nicam_init(&port));
	if (!nicam_rank(port))
		pixels = read_image(argv[1], &image);
	need(nicam_broadcast(nicam_world(port), 0, &image, sizeof(image)));
	need(nicam_grid_new(port, image.rows, image.columns, &grid));
	need(nicam_plane_new(grid, NICAM_CELL_UINT8 + image.order, &values));
	need(nicam_plane_scatter(values, 0, pixels));
	free(pixels);

	need(nicam_regions_of(values, &regions));
	need(nicam_plane_new(grid, NICAM_CELL_UINT32, &counts));
	need(nicam_plane_fill(counts, &(uint32_t){ 1 }));
	need(nicam_regions_combine(counts, regions, counts, NICAM_SUM));
	need(nicam_plane_reduce(counts, NICAM_MAX, &largest));
	if (!nicam_rank(port))
		printf("regions %llu largest %llu\n",
		       (unsigned long long)nicam_regions_count(regions),
		       (unsigned long long)largest.u);
	if (argc == 3) {
		need(nicam_regions_label(counts, regions));
		draw(argv[2], port, &image, counts);
	}
	nicam_regions_free(regions);
	nicam_plane_free(values);
	nicam_plane_free(counts);
	return nicam_grid_free(grid) || nicam_finalize(port);
}
