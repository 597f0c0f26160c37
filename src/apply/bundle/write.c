// The manifest is written first and every file under a partial name; only when all are whole do they get
// their real names. So wherever this stops, the application is as it was, and --undo knows what to clear
// away.
#include "apply/bundle/ledger.h"

#include "apply/bundle/renewal.h"
#include "os/files.h"
#include "os/paths.h"

#include <errno.h>

struct step {
    const struct addition *addition;
    bool replaces; // an earlier bundle's file
    bool done;
};
SHIM_LIST(steps, struct step);

struct transaction {
    struct shim_arena *arena;
    const struct bundle *bundle;
    const char *manifest_path;
    bool had_manifest;
    struct manifest wanted; // what the tree has of ours in the end
    struct steps steps;
    struct deeds deeds;
    struct shim_strings told; // the directories that have had their line
};

static bool give_up(struct transaction *transaction, const char *sentence)
{
    shim_push(transaction->arena, &transaction->deeds.failures, sentence);
    return false;
}

static bool cannot_write(struct transaction *transaction, const char *path)
{
    const char *reason = strerror(errno);
    return give_up(
        transaction,
        shim_format(transaction->arena,
                    "cannot write '%s': %s. The application is as it was; make room or get permission, and "
                    "try again, or use `cudashim run`",
                    path, reason));
}

static bool write_partial(struct shim_arena *arena, const struct addition *addition)
{
    const char *partial = partial_name(arena, addition->path);
    remove_file(arena, partial);
    if (addition->kind == ENTRY_LINK)
        return create_link(arena, partial, addition->source);
    FILE *file = create_file(arena, partial, addition->executable);
    bool whole = file && fingerprint_of(arena, addition, file);
    return file && finish_file(file) && whole;
}

static bool write_manifest(const struct transaction *transaction, const struct manifest *manifest)
{
    struct shim_arena *arena = transaction->arena;
    const char *path = transaction->manifest_path;
    bool written =
        write_partial(arena, &(struct addition){ENTRY_FILE, path, .text = manifest_text(arena, manifest)}) &&
        move_file(arena, partial_name(arena, path), path);
    int error = errno;
    remove_file(arena, partial_name(arena, path));
    errno = error;
    return written;
}

static bool prepare_step(struct transaction *transaction, const struct addition *addition)
{
    struct shim_arena *arena = transaction->arena;
    struct record record = {addition->kind, fingerprint_of(arena, addition, NULL),
                            relative_path(arena, transaction->bundle->root, addition->path)};
    struct step step = {addition, .replaces = is_taken(arena, addition->path)};
    if (!record.fingerprint)
        return give_up(transaction,
                       shim_format(arena, "cannot read '%s'; check its permissions", addition->source));
    bool is_there = step.replaces && shim_equal(fingerprint_at(arena, addition->path), record.fingerprint);
    // A folder inside this one may have a bundle of its own, which undoing this one must leave whole.
    const char *owner = is_there ? bundled_folder_of(arena, addition->path) : NULL;
    if (!owner || shim_equal(owner, transaction->bundle->root))
        shim_push(arena, &transaction->wanted.records, KEEP(arena, struct record, &record));
    if (is_there && !(addition->text && addition->executable && !may_be_started(addition->path)))
        return true;
    if (step.replaces && !is_there && !is_ours(transaction->bundle, addition->path))
        return give_up(
            transaction,
            shim_format(arena,
                        "'%s' is in the way, and is not as a bundle left it; move it away, and try again",
                        addition->path));
    shim_push(arena, &transaction->steps, KEEP(arena, struct step, &step));
    return true;
}

// A link inside the tree leads to a file that is renewed by itself.
static bool is_renewed_library(struct shim_arena *arena, const struct step *step)
{
    const char *target = link_target(arena, step->addition->path);
    return step->replaces && step->addition->source && shim_os_is_absolute(step->addition->source) &&
           (!target || shim_os_is_absolute(target));
}

static void renew_libraries(struct transaction *transaction)
{
    struct steps renewed = {0};
    struct shim_strings paths = {0};
    FOR_EACH (struct step, step, transaction->steps) {
        if (!is_renewed_library(transaction->arena, step))
            continue;
        shim_push(transaction->arena, &renewed, step);
        shim_push(transaction->arena, &paths, step->addition->path);
    }
    bool is_done =
        paths.count > 1 && HOST_SYSTEM->has_symbolic_links && renew_together(transaction->bundle, &paths);
    FOR_EACH (struct step, step, renewed)
        step->done = is_done;
}

static bool carry_out(struct transaction *transaction)
{
    struct shim_arena *arena = transaction->arena;
    FOR_EACH (struct step, step, transaction->steps) {
        const struct addition *addition = step->addition;
        if (addition->kind == ENTRY_DIRECTORY ? !(step->done = create_directory(arena, addition->path))
                                              : !write_partial(arena, addition))
            return cannot_write(transaction, addition->path);
    }
    FOR_EACH (struct step, step, transaction->steps) {
        const char *path = step->addition->path;
        if (!step->done && !step->replaces && step->addition->source &&
            !(step->done = move_file(arena, partial_name(arena, path), path)))
            return cannot_write(transaction, path);
    }
    renew_libraries(transaction);
    FOR_EACH (struct step, step, transaction->steps) {
        const char *path = step->addition->path;
        if (!step->done && !(step->done = move_file(arena, partial_name(arena, path), path)))
            return cannot_write(transaction, path);
        // Python would not notice a change within the same second.
        if (step->replaces)
            remove_compiled_hook(arena, shim_directory_of(arena, path));
    }
    return true;
}

static void roll_back(const struct transaction *transaction)
{
    struct shim_arena *arena = transaction->arena;
    bool replaced = false;
    for (size_t i = transaction->steps.count; i > 0; i--) {
        const struct step *step = transaction->steps.items[i - 1];
        const char *path = step->addition->path;
        replaced |= step->done && step->replaces;
        if (!step->done)
            remove_file(arena, partial_name(arena, path));
        else if (step->addition->kind == ENTRY_DIRECTORY)
            remove_directory(arena, path);
        else if (!step->replaces)
            remove_file(arena, path);
    }
    if (!transaction->had_manifest)
        remove_file(arena, transaction->manifest_path);
    else if (!replaced)
        write_manifest(transaction, &transaction->bundle->earlier);
}

static void tell_of(struct transaction *transaction, const struct step *step, bool dry_run)
{
    const struct addition *addition = step->addition;
    const char *verb =
        step->replaces ? (dry_run ? "would renew" : "renewed") : (dry_run ? "would add" : "added");
    const char *how = addition->kind == ENTRY_LINK ? "a link to" : "from";
    const char *directory = shim_directory_of(transaction->arena, addition->path);
    if (addition->is_cudashims && shim_push_new(transaction->arena, &transaction->told, directory))
        add_deed(transaction->arena, &transaction->deeds, verb, directory, "  (a copy of cudashim)");
    if (addition->kind != ENTRY_DIRECTORY && !addition->is_cudashims)
        add_deed(transaction->arena, &transaction->deeds, verb, addition->path,
                 addition->source ? shim_format(transaction->arena, "  (%s %s)", how, addition->source) : "");
}

static bool is_wanted(const struct transaction *transaction, const struct record *earlier)
{
    FOR_EACH (const struct record, record, transaction->wanted.records)
        if (is_inside(record->path, earlier->path))
            return true;
    return false;
}

// What has been changed is its owner's from now on; what could not be removed stays on record.
static void clear_away_stale_files(struct transaction *transaction, bool dry_run)
{
    struct shim_arena *arena = transaction->arena;
    const struct bundle *bundle = transaction->bundle;
    struct records stale = {0};
    struct manifest final = {0};
    FOR_EACH (const struct record, record, bundle->earlier.records) {
        if (!is_wanted(transaction, record))
            shim_push(arena, &stale, record);
        else if (record->kind == ENTRY_DIRECTORY)
            shim_push(arena, &final.records, record);
    }
    struct records left = remove_records(bundle, &stale, dry_run, false, &transaction->deeds);
    for (size_t i = left.count; i > 0; i--)
        if (is_ours(bundle, shim_path(arena, bundle->root, left.items[i - 1]->path)))
            shim_push(arena, &final.records, left.items[i - 1]);
    shim_push_all(arena, &final.records, &transaction->wanted.records);
    if (dry_run || !transaction->had_manifest || (!transaction->steps.count && !stale.count))
        return;
    // If this fails, the manifest only names more than there is.
    if (final.records.count)
        write_manifest(transaction, &final);
    else
        remove_file(arena, transaction->manifest_path);
}

static bool take_steps(struct transaction *transaction)
{
    struct manifest both = {0};
    shim_push_all(transaction->arena, &both.records, &transaction->bundle->earlier.records);
    shim_push_all(transaction->arena, &both.records, &transaction->wanted.records);
    if (!write_manifest(transaction, &both))
        return cannot_write(transaction, transaction->manifest_path);
    if (carry_out(transaction))
        return true;
    roll_back(transaction);
    return false;
}

struct deeds write_bundle(const struct bundle *bundle, bool dry_run)
{
    struct shim_arena *arena = bundle->arena;
    struct transaction transaction = {arena, bundle,
                                      .manifest_path = shim_path(arena, bundle->root, MANIFEST_NAME)};
    transaction.had_manifest = is_taken(arena, transaction.manifest_path);
    FOR_EACH (const struct addition, addition, bundle->additions)
        if (!prepare_step(&transaction, addition))
            return transaction.deeds;
    if (transaction.steps.count && !dry_run && !take_steps(&transaction))
        return transaction.deeds;
    FOR_EACH (const struct step, step, transaction.steps)
        tell_of(&transaction, step, dry_run);
    clear_away_stale_files(&transaction, dry_run);
    if (!transaction.deeds.done.count)
        shim_push(arena, &transaction.deeds.done, "nothing to add");
    return transaction.deeds;
}
