// Predictions with a bundle in place, or as it would be.
#include "paper_machine.h"
#include "summaries.h"

ENGINE_SUITE(predict_bundles);

Test(predict_bundles, each_overlay_goes_over_those_below_and_the_disk)
{
    const char *place = LIBRARY("app/" CUBLAS);
    struct process *process = process_of(PROGRAM("app/main", .needs = CUBLAS, .runpath = "$ORIGIN"));
    struct overlay removal = {0};
    struct overlay addition = {.below = &removal};
    overlay_file(arena, &removal, place, NULL);
    EXPECT_TEXT(file_for(examined_with(process, (struct conditions){.overlay = &addition}), CUBLAS),
                "nothing");
    overlay_file(arena, &addition, place, LIBRARY("source/" CUBLAS));
    EXPECT_TEXT(file_for(examined_with(process, (struct conditions){.overlay = &addition}), CUBLAS),
                "source/" CUBLAS);
}

Test(predict_bundles, a_shipped_name_is_found_only_in_what_moves_with_the_folder)
{
    struct map names = {0};
    map_add(arena, &names, CUBLAS, CUBLAS);
    struct conditions shipped = {.shipped_names = &names, .shipped_folder = scratch_path("app")};
    LIBRARY("system/" CUBLAS);
    LIBRARY("app/" CUBLAS);
    struct process *relative = process_of(PROGRAM("app/relative", .needs = CUBLAS, .runpath = "$ORIGIN"));
    struct process *absolute =
        process_of(PROGRAM("app/absolute", .needs = CUBLAS, .runpath = scratch_path("app")));
    EXPECT_TEXT(file_for(examined_with(relative, shipped), CUBLAS), "app/" CUBLAS);
    EXPECT_TEXT(file_for(examined_with(absolute, shipped), CUBLAS), "nothing");
}

Test(predict_bundles, a_copy_reaches_out_of_a_directory_that_is_yet_to_be_made)
{
    struct overlay overlay = {0};
    LIBRARY("app/libhelper.so");
    overlay_file(arena, &overlay, scratch_path("app/new/" CUBLAS),
                 LIBRARY("source/" CUBLAS, .needs = "libhelper.so", .runpath = "$ORIGIN/.."));
    struct process *process = process_of(PROGRAM("app/main", .needs = CUBLAS, .runpath = "$ORIGIN/new"));
    EXPECT_TEXT(file_for(examined_with(process, (struct conditions){.overlay = &overlay}), "libhelper.so"),
                "app/libhelper.so");
}
