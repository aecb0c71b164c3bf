package dev.lenswork;

import static dev.lenswork.Futures.await;

import dev.lenswork.v1.Decision;
import dev.lenswork.v1.Edit;
import dev.lenswork.v1.Verdict;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * One row of a review, as it was read or as this object has decided it.
 *
 * <p>A decision fails with {@code ERROR_REASON_REVIEW_CONFLICT} if there has been another since. {@link Review#row}
 * then reads the row anew.
 */
public final class ReviewRow {
    final Review review;
    private final Layout layout;
    private volatile dev.lenswork.v1.ReviewRow row;

    ReviewRow(Review review, Layout layout, dev.lenswork.v1.ReviewRow row) {
        this.review = review;
        this.layout = layout;
        this.row = row;
    }

    /** {@return its number, from 1} */
    public long number() {
        return row.getRow();
    }

    /**
     * Reads a field by its name.
     *
     * @param name the field's name
     * @return its text with any edit, or null for NULL
     * @throws NoSuchElementException if there is no such field
     */
    public @Nullable String get(String name) {
        return record().get(name);
    }

    /** {@return the row with its edits} */
    public TransformedRecord record() {
        return new TransformedRecord(layout, row.getRecord());
    }

    /** {@return the row as it came} */
    public TransformedRecord original() {
        var seen = row;
        return new TransformedRecord(layout, seen.hasOriginal() ? seen.getOriginal() : seen.getRecord());
    }

    /** {@return whether it is undecided, approved or rejected} */
    public Verdict verdict() {
        return row.hasDecision() ? row.getDecision().getVerdict() : Verdict.VERDICT_UNDECIDED;
    }

    /** {@return who decided last, which is empty if nobody has, or the deadline} */
    public String reviewer() {
        return row.getDecision().getReviewer();
    }

    /** {@return the note of the last decision} */
    public String note() {
        return row.getDecision().getNote();
    }

    /** {@return the revision of the last decision that this object has seen, or 0} */
    public long revision() {
        return row.getDecision().getRevision();
    }

    /**
     * Approves the row, with the edits that it has.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public ReviewRow approve(@Nullable String note) {
        return await(approveAsync(note));
    }

    /**
     * Does what {@link #approve} does, without blocking.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public CompletableFuture<ReviewRow> approveAsync(@Nullable String note) {
        return decide(Verdict.VERDICT_APPROVED, Map.of(), note);
    }

    /**
     * Rejects the row. Its {@code error} will have the note.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public ReviewRow reject(@Nullable String note) {
        return await(rejectAsync(note));
    }

    /**
     * Does what {@link #reject} does, without blocking.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public CompletableFuture<ReviewRow> rejectAsync(@Nullable String note) {
        return decide(Verdict.VERDICT_REJECTED, Map.of(), note);
    }

    /**
     * Changes some fields, in addition to earlier edits, and approves the row.
     *
     * @param values text by the field's name, with a point in numbers and ISO dates; null for NULL
     * @param note why; null or empty for none
     * @return this row
     */
    public ReviewRow edit(Map<String, @Nullable String> values, @Nullable String note) {
        return await(editAsync(values, note));
    }

    /**
     * Does what {@link #edit} does, without blocking.
     *
     * @param values text by the field's name, with a point in numbers and ISO dates; null for NULL
     * @param note why; null or empty for none
     * @return this row
     */
    public CompletableFuture<ReviewRow> editAsync(Map<String, @Nullable String> values, @Nullable String note) {
        return decide(Verdict.VERDICT_APPROVED, values, note);
    }

    /**
     * Takes back the row's decision and its edits.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public ReviewRow undo(@Nullable String note) {
        return await(undoAsync(note));
    }

    /**
     * Does what {@link #undo} does, without blocking.
     *
     * @param note why; null or empty for none
     * @return this row
     */
    public CompletableFuture<ReviewRow> undoAsync(@Nullable String note) {
        return decide(Verdict.VERDICT_UNDECIDED, Map.of(), note);
    }

    @Override
    public String toString() {
        return "ReviewRow[number=" + number() + ", verdict=" + verdict() + ", record=" + record() + "]";
    }

    synchronized void take(Decision own) {
        row = row.toBuilder().setDecision(own).build();
    }

    /** To take on a later revision would let this row overwrite a decision that its caller never saw. */
    synchronized void take(ReviewRow readBack) {
        if (readBack.revision() == revision()) {
            row = readBack.row;
        }
    }

    private CompletableFuture<ReviewRow> decide(
            Verdict verdict, Map<String, @Nullable String> values, @Nullable String note) {
        return review.perform(
                operation -> {
                    List<Edit> edits =
                            values.entrySet().stream().map(ReviewRow::editOf).toList();
                    return review.rule(operation, List.of(this), verdict, edits, note);
                },
                this);
    }

    private static Edit editOf(Map.Entry<String, @Nullable String> value) {
        var edit = Edit.newBuilder().setField(Texts.required(value.getKey(), () -> "a field's name"));
        if (value.getValue() != null) {
            edit.setValue(Texts.required(value.getValue(), () -> "the field " + value.getKey()));
        }
        return edit.build();
    }
}
