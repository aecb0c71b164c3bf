package dev.lenswork;

import static dev.lenswork.Futures.await;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.lenswork.Pages.Page;
import dev.lenswork.v1.DecideRowsRequest;
import dev.lenswork.v1.Decision;
import dev.lenswork.v1.Edit;
import dev.lenswork.v1.ExportExamplesRequest;
import dev.lenswork.v1.ListDecisionsRequest;
import dev.lenswork.v1.ListReviewRowsRequest;
import dev.lenswork.v1.ReviewServiceGrpc;
import dev.lenswork.v1.ReviewState;
import dev.lenswork.v1.RowDecision;
import dev.lenswork.v1.Verdict;
import java.time.Instant;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rows that a {@code review} step holds for people. It closes, and its job goes on, when every row is decided.
 *
 * <p>Its state and counts are as of its last read of rows, or decision. Threads may share it.
 */
public final class Review {
    private static final int LARGEST_PAGE = 1000;

    private final Connection connection;
    private volatile dev.lenswork.v1.Review review;
    private volatile String reviewer = "";

    Review(Connection connection, dev.lenswork.v1.Review review) {
        this.connection = connection;
        this.review = review;
    }

    /**
     * Says who decides, on a server without tokens. A token's own name counts instead.
     *
     * @param name null or empty for none
     * @return this review
     */
    public Review setReviewer(@Nullable String name) {
        reviewer = Texts.optional(name, "the reviewer's name");
        return this;
    }

    /** {@return its job's id} */
    public long jobId() {
        return review.getJobId();
    }

    /** {@return its step's name} */
    public String step() {
        return review.getStep();
    }

    /** {@return the name of its job's DSA} */
    public String dsa() {
        return review.getDsa();
    }

    /** {@return whether it is open, closed, or abandoned by a job that has ended} */
    public ReviewState state() {
        return review.getState();
    }

    /** {@return what the DSA tells its reviewers} */
    public String instructions() {
        return review.getInstructions();
    }

    /** {@return the names of the fields that may be changed} */
    public List<String> editableFields() {
        return review.getEditableFieldsList();
    }

    /** {@return how many rows it has} */
    public long rowCount() {
        return review.getRowCount();
    }

    /** {@return how many of them are approved} */
    public long approvedCount() {
        return review.getApprovedCount();
    }

    /** {@return how many of them are rejected} */
    public long rejectedCount() {
        return review.getRejectedCount();
    }

    /** {@return when it opened} */
    public Instant openTime() {
        return JobStatus.instant(review.getOpenTime());
    }

    /** {@return when its time is up, if the DSA sets a limit} */
    public Optional<Instant> deadline() {
        return review.hasDeadline() ? Optional.of(JobStatus.instant(review.getDeadline())) : Optional.empty();
    }

    /**
     * Reads the rows into memory.
     *
     * @param onlyUndecided whether to leave out the rows that are approved or rejected
     * @return the rows, in order
     */
    public List<ReviewRow> rows(boolean onlyUndecided) {
        return await(rowsAsync(onlyUndecided));
    }

    /**
     * Does what {@link #rows} does, without blocking.
     *
     * @param onlyUndecided whether to leave out the rows that are approved or rejected
     * @return the rows, in order
     */
    public CompletableFuture<List<ReviewRow>> rowsAsync(boolean onlyUndecided) {
        return connection.perform(operation -> new Pages<>(token -> page(operation, onlyUndecided, token)).all());
    }

    /**
     * Reads any number of rows, a page at a time as they are wanted. They may be decided meanwhile.
     *
     * @param onlyUndecided whether to leave out the rows that are approved or rejected
     * @return the rows, in order
     */
    public Stream<ReviewRow> streamRows(boolean onlyUndecided) {
        return new Pages<ReviewRow>(token -> connection.perform(operation -> page(operation, onlyUndecided, token)))
                .stream();
    }

    /**
     * Reads one row.
     *
     * @param number from 1
     * @return the row as it is now
     */
    public ReviewRow row(long number) {
        return await(rowAsync(number));
    }

    /**
     * Does what {@link #row} does, without blocking.
     *
     * @param number from 1
     * @return the row as it is now
     */
    public CompletableFuture<ReviewRow> rowAsync(long number) {
        return connection.perform(operation -> {
            if (number < 1 || number > rowCount()) {
                throw new InvalidInputException(
                        "there is no row " + number + "; the review's rows are 1 to " + rowCount());
            }
            return range(operation, number, number).thenApply(rows -> rows.get(0));
        });
    }

    /**
     * Gives several rows one verdict in one call. If any has changed since it was read, none is decided.
     *
     * @param rows rows of this review
     * @param verdict {@code VERDICT_UNDECIDED} takes their decisions back
     * @param note why; null or empty for none
     * @return this review
     */
    public Review decide(List<ReviewRow> rows, Verdict verdict, @Nullable String note) {
        return await(decideAsync(rows, verdict, note));
    }

    /**
     * Does what {@link #decide} does, without blocking.
     *
     * @param rows rows of this review
     * @param verdict {@code VERDICT_UNDECIDED} takes their decisions back
     * @param note why; null or empty for none
     * @return this review
     */
    public CompletableFuture<Review> decideAsync(List<ReviewRow> rows, Verdict verdict, @Nullable String note) {
        return perform(operation -> rule(operation, List.copyOf(rows), verdict, List.of(), note), this);
    }

    /**
     * Approves every row that is undecided, which closes the review.
     *
     * @param note why; null or empty for none
     * @return this review
     */
    public Review approveRest(@Nullable String note) {
        return await(approveRestAsync(note));
    }

    /**
     * Does what {@link #approveRest} does, without blocking.
     *
     * @param note why; null or empty for none
     * @return this review
     */
    public CompletableFuture<Review> approveRestAsync(@Nullable String note) {
        return perform(operation -> send(operation, request(note).setRest(Verdict.VERDICT_APPROVED)), this);
    }

    /**
     * Rejects every row that is undecided, which closes the review.
     *
     * @param note why; null or empty for none
     * @return this review
     */
    public Review rejectRest(@Nullable String note) {
        return await(rejectRestAsync(note));
    }

    /**
     * Does what {@link #rejectRest} does, without blocking.
     *
     * @param note why; null or empty for none
     * @return this review
     */
    public CompletableFuture<Review> rejectRestAsync(@Nullable String note) {
        return perform(operation -> send(operation, request(note).setRest(Verdict.VERDICT_REJECTED)), this);
    }

    /**
     * Reads every decision that was made, also those that were changed later.
     *
     * @return the decisions, oldest first
     */
    public List<Decision> history() {
        return await(historyAsync());
    }

    /**
     * Does what {@link #history} does, without blocking.
     *
     * @return the decisions, oldest first
     */
    public CompletableFuture<List<Decision>> historyAsync() {
        var request = ListDecisionsRequest.newBuilder().setJobId(jobId()).setStep(step());
        return connection.perform(operation -> new Pages<Decision>(token -> operation
                        .ask(
                                ReviewServiceGrpc.getListDecisionsMethod(),
                                request.setPageToken(token).build())
                        .thenApply(page -> new Page<>(page.getDecisionsList(), page.getNextPageToken())))
                .all());
    }

    /**
     * Reads the rows that people have approved.
     *
     * @return the labelled examples that a lens is scored on
     */
    public TransformedRecords examples() {
        return await(examplesAsync());
    }

    /**
     * Does what {@link #examples} does, without blocking.
     *
     * @return the labelled examples that a lens is scored on
     */
    public CompletableFuture<TransformedRecords> examplesAsync() {
        var request = ExportExamplesRequest.newBuilder().setJobId(jobId()).setStep(step());
        return connection.perform(operation -> Examples.read(operation, request.build()));
    }

    @Override
    public String toString() {
        return "Review[jobId=" + jobId() + ", step=" + step() + ", state=" + state() + "]";
    }

    <T> CompletableFuture<T> perform(Function<Operation, CompletableFuture<?>> work, T result) {
        return connection.perform(operation -> work.apply(operation).thenApply(done -> result));
    }

    CompletableFuture<Void> rule(
            Operation operation, List<ReviewRow> rows, Verdict verdict, List<Edit> edits, @Nullable String note) {
        var request = request(note);
        for (ReviewRow row : rows) {
            if (row.review.jobId() != jobId() || !row.review.step().equals(step())) {
                throw new InvalidInputException("row " + row.number() + " is of " + row.review);
            }
            request.addDecisions(RowDecision.newBuilder()
                    .setRow(row.number())
                    .setVerdict(verdict)
                    .addAllEdits(edits)
                    .setRevision(row.revision()));
        }
        return send(operation, request).thenCompose(revisions -> {
            var decision = Decision.newBuilder()
                    .setVerdict(verdict)
                    .setReviewer(request.getReviewer())
                    .setNote(request.getNote());
            NavigableMap<Long, ReviewRow> decided = new TreeMap<>();
            for (int place = 0; place < rows.size(); place++) {
                rows.get(place).take(decision.setRevision(revisions.get(place)).build());
                decided.put(rows.get(place).number(), rows.get(place));
            }
            // The decision is stored, whatever becomes of this.
            return readBack(operation, decided).exceptionally(failure -> null);
        });
    }

    /** Only the server knows a token's name, and how it spells an edited value. */
    private CompletableFuture<Void> readBack(Operation operation, NavigableMap<Long, ReviewRow> rows) {
        if (rows.isEmpty()) {
            return completedFuture(null);
        }
        return range(operation, rows.firstKey(), rows.lastKey()).thenCompose(page -> {
            page.stream()
                    .filter(found -> rows.containsKey(found.number()))
                    .forEach(found -> rows.get(found.number()).take(found));
            return readBack(operation, rows.tailMap(page.get(page.size() - 1).number(), false));
        });
    }

    private DecideRowsRequest.Builder request(@Nullable String note) {
        return DecideRowsRequest.newBuilder()
                .setJobId(jobId())
                .setStep(step())
                .setNote(Texts.optional(note, "the note"))
                .setReviewer(reviewer);
    }

    private CompletableFuture<List<Long>> send(Operation operation, DecideRowsRequest.Builder request) {
        return operation
                .ask(ReviewServiceGrpc.getDecideRowsMethod(), request.build())
                .thenApply(answer -> {
                    review = answer.getReview();
                    return answer.getRevisionsList();
                });
    }

    /** As many of these rows as one page holds. */
    private CompletableFuture<List<ReviewRow>> range(Operation operation, long first, long last) {
        var request = ListReviewRowsRequest.newBuilder().setOffset(first - 1).setPageSize((int)
                Math.min(last - first + 1, LARGEST_PAGE));
        return page(operation, request).thenApply(Page::items);
    }

    private CompletableFuture<Page<ReviewRow>> page(Operation operation, boolean onlyUndecided, String token) {
        Verdict verdict = onlyUndecided ? Verdict.VERDICT_UNDECIDED : Verdict.VERDICT_UNSPECIFIED;
        return page(
                operation,
                ListReviewRowsRequest.newBuilder().setVerdict(verdict).setPageToken(token));
    }

    private CompletableFuture<Page<ReviewRow>> page(Operation operation, ListReviewRowsRequest.Builder request) {
        request.setJobId(jobId()).setStep(step());
        return operation
                .ask(ReviewServiceGrpc.getListReviewRowsMethod(), request.build())
                .thenApply(page -> {
                    review = page.getReview();
                    var layout = new Layout(page.getSchemaList(), "");
                    List<ReviewRow> rows = page.getRowsList().stream()
                            .map(row -> new ReviewRow(this, layout, row))
                            .toList();
                    return new Page<>(rows, page.getNextPageToken());
                });
    }
}
