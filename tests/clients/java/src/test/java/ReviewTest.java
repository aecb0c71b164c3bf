import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.lenswork.Input;
import dev.lenswork.Job;
import dev.lenswork.LensworkException;
import dev.lenswork.Review;
import dev.lenswork.ReviewRow;
import dev.lenswork.TransformServer;
import dev.lenswork.v1.Decision;
import dev.lenswork.v1.ErrorReason;
import dev.lenswork.v1.JobState;
import dev.lenswork.v1.Verdict;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ReviewTest {
    @AutoClose
    final TransformServer server = Checks.realServer();

    @Test
    void rowsGoThroughTheirPages() throws InterruptedException {
        Review review = reviewOf(2500, "bolt");
        List<ReviewRow> rows = review.rows(false);
        assertEquals(
                LongStream.rangeClosed(1, 2500).boxed().toList(),
                rows.stream().map(ReviewRow::number).toList());
        List<ReviewRow> odd = rows.stream().filter(row -> row.number() % 2 == 1).toList();
        review.decide(odd, Verdict.VERDICT_REJECTED, "odd");
        // No name was given, so this one has come from the server.
        assertEquals(
                List.of("someone odd 1"),
                odd.stream()
                        .map(row -> row.reviewer() + " " + row.note() + " " + row.revision())
                        .distinct()
                        .toList());
        review.streamRows(true).limit(2).forEach(row -> row.approve(null));
        assertEquals(
                LongStream.rangeClosed(3, 1250)
                        .mapToObj(half -> Long.toString(2 * half))
                        .toList(),
                review.streamRows(true).map(row -> row.get("id")).toList());
        assertEquals(List.of(2L, 1250L), List.of(review.approvedCount(), review.rejectedCount()));
    }

    @Test
    void severalRowsAreDecidedAllOrNone() throws InterruptedException {
        Review review = reviewOf(3, "bolt");
        Review other = reviewOf(1, "nut");
        List<ReviewRow> rows = review.rows(false);
        review.row(2).reject(null);
        var failure = assertThrows(LensworkException.class, () -> review.decide(rows, Verdict.VERDICT_APPROVED, null));
        assertEquals(ErrorReason.ERROR_REASON_REVIEW_CONFLICT, failure.reason());
        assertEquals(
                List.of(1L, 3L), review.streamRows(true).map(ReviewRow::number).toList());
        Checks.assertRefused(
                "jobId=" + other.jobId(), () -> review.decide(other.rows(false), Verdict.VERDICT_APPROVED, null));
        assertEquals(
                List.of(other.jobId(), review.jobId()),
                server.listReviews(2, false).stream().map(Review::jobId).toList());
    }

    @Test
    void aLongHistoryComesWhole() throws InterruptedException {
        Review review = reviewOf(2, "bolt");
        ReviewRow row = review.row(1);
        List.of("a", "b", "c", "d").forEach(letter -> row.edit(Map.of("description", letter.repeat(300_000)), letter));
        assertEquals(
                List.of("a", "b", "c", "d"),
                review.history().stream().map(Decision::getNote).toList());
    }

    @Test
    void examplesAreTheApprovedRows() throws InterruptedException {
        String text = "x".repeat(1000);
        Review review = reviewOf(1500, text);
        assertEquals(List.of("id", "text", "count"), review.examples().fieldNames());
        review.row(1).edit(Map.of("qty", "7"), null);
        review.row(2).reject(null);
        var examples = review.approveRest(null).examples();
        assertEquals(1499, examples.count());
        assertEquals(List.of("1", text, "7"), examples.item(1).values());
        assertEquals(List.of("1500", text, "0"), examples.items().get(1498).values());
    }

    private Review reviewOf(int count, String text) throws InterruptedException {
        var job = new Job(server);
        job.start(
                "checked",
                Input.lines(LongStream.rangeClosed(1, count)
                        .mapToObj(id -> id + "\t" + text + "\t0")
                        .toList()));
        while (job.status().state() != JobState.JOB_STATE_WAITING_FOR_REVIEW) {
            Thread.sleep(20);
        }
        return server.getReview(job.id(), null);
    }
}
