import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.Input;
import dev.lenswork.Job;
import dev.lenswork.JobFailedException;
import dev.lenswork.JobStatus;
import dev.lenswork.JobStep;
import dev.lenswork.Priority;
import dev.lenswork.TransformServer;
import dev.lenswork.TransformedField;
import dev.lenswork.v1.CatalogServiceGrpc;
import dev.lenswork.v1.JobState;
import dev.lenswork.v1.ListDsasRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class JobTest {
    private static final Input ONE_ROW = Input.lines(List.of("1\ta"));

    @AutoClose
    final TransformServer server = Checks.realServer();

    final Job job = new Job(server);

    @Test
    void aStatusHasThePlanTime() {
        var time = Instant.parse("2001-02-03T04:05:06.789Z");
        job.setPlanTime(time).start("echo", ONE_ROW);
        assertEquals(time, job.status().planTime());
        job.setPlanTime(null).start("echo", ONE_ROW);
        assertEquals(job.status().createTime(), job.status().planTime());
    }

    @Test
    void aStatusTellsWhatWasStartedAndHowItWent() {
        job.setDescription("set before").setLocale("de_DE").setParam("category", "Bolts");
        long id = job.start(Priority.LOW, "given now", "clean", Input.lines(List.of("1\ta", "2\t ")), null);
        JobStatus status = job.waitUntilDone();

        assertEquals(
                List.of(id, "clean", "given now", Priority.LOW, "de-DE", JobState.JOB_STATE_COMPLETED),
                List.of(
                        status.id(),
                        status.dsa(),
                        status.description(),
                        status.priority(),
                        status.locale().replace('_', '-'),
                        status.state()));
        assertEquals(Map.of("category", "Bolts"), status.params());
        JobStep filter = status.steps().get(1);
        assertEquals(
                List.of("wanted", "filter", 2L, 1L),
                List.of(filter.name(), filter.kind(), filter.rowsIn(), filter.rowsOut()));
        assertEquals(2, status.input().orElseThrow().rowsOut());
        assertTrue(status.createTime().isBefore(status.expireTime().orElseThrow()));
        assertEquals(Optional.empty(), status.error());
    }

    @Test
    void aFailedRunLeadsToItsJobAndItsCaller() {
        var failure = assertThrows(
                JobFailedException.class, () -> server.run("split", List.of(List.of("A", "many")), "in_stock"));
        Job failed = server.getJob(failure.jobId().orElseThrow());

        assertTrue(failed.status().error().orElseThrow().getMessage().contains("many"));
        assertTrue(failed.log().stream().anyMatch(entry -> entry.getMessage().contains("many")));
        assertTrue(Arrays.stream(failure.getStackTrace())
                .anyMatch(frame -> frame.getClassName().equals("JobTest")));
    }

    @Test
    void theInputLocaleReachesTheServer() {
        var records = job.setInputLocale("de_DE").run("split", Input.lines(List.of("A\t1.000")), "in_stock");
        assertEquals(
                new TransformedField("qty", "integer", "1000"),
                records.item("a").items().get(1));
    }

    @Test
    void aRequestIdMakesOneJob() {
        assertNotEquals(job.start("echo", ONE_ROW), job.start("echo", ONE_ROW));
        job.setRequestId(UUID.randomUUID().toString());
        assertEquals(job.start("echo", ONE_ROW), job.start("echo", ONE_ROW));
    }

    @Test
    void recordsKeepTheSeparatorOfTheirOwnJob() {
        long earlier = job.setSeparatorChar(";").start("echo", Input.lines(List.of("1;a")));
        long later = job.setSeparatorChar("|").start("echo", Input.lines(List.of("1|a")));
        job.setSeparatorChar(null);
        assertEquals("1;a", job.getResultData(earlier, true).item(1).tabSepResult());
        assertEquals("1|a", job.getResultData(later, true).item(1).tabSepResult());
    }

    @Test
    void aNumberIsAnIdAndAMissSaysWhatWasSought() {
        var records = server.run("echo", List.of(List.of("2", "a"), List.of("Maße", "b")));
        assertEquals("a", records.item(2).get("text"));
        assertEquals("b", records.item(" MASSE").get("text"));
        assertEquals(Optional.empty(), records.find("1"));
        Checks.assertSays("`1`", assertThrows(NoSuchElementException.class, () -> records.item(1)));
        Checks.assertSays(
                "[id, text]",
                assertThrows(NoSuchElementException.class, () -> records.item(2).get("txet")));
    }

    @Test
    void aJobThatIsNotStartedSaysSo() {
        Checks.assertSays("has not been started", assertThrows(IllegalStateException.class, job::steps));
    }

    @Test
    void threadsShareAServerAndAJob() {
        var threads = Executors.newFixedThreadPool(16);
        List<String> texts = IntStream.range(0, 200).mapToObj(Integer::toString).toList();
        List<CompletableFuture<String>> echoes = texts.stream()
                .map(text -> CompletableFuture.supplyAsync(
                        () -> job.run("echo", Input.lines(List.of("1\t" + text)), null)
                                .item(1)
                                .get("text"),
                        threads))
                .toList();
        assertEquals(texts, echoes.stream().map(CompletableFuture::join).toList());
        threads.shutdown();
    }

    @Test
    void aListOfJobsGoesOnOverPages() {
        // A page ends at about 2 MiB.
        job.setDescription("x".repeat(900_000));
        List<Long> started = new ArrayList<>();
        for (int count = 0; count < 6; count++) {
            started.add(0, job.start("clean", ONE_ROW));
        }
        long newest = new Job(server).start("echo", ONE_ROW);

        assertEquals(
                started.subList(0, 5),
                server.listJobs(5, "clean", null).stream().map(JobStatus::id).toList());
        assertEquals(
                List.of(newest), server.listJobs(1).stream().map(JobStatus::id).toList());
        assertEquals(List.of(), server.listJobs(5, "echo", JobState.JOB_STATE_CANCELLED));
        assertEquals(List.of(), server.listJobs(0));
        Checks.assertRefused("the limit cannot be negative", () -> server.listJobs(-1));
    }

    @Test
    void theGeneratedStubsWorkOnTheChannel() {
        var dsas = CatalogServiceGrpc.newBlockingStub(server.channel()).listDsas(ListDsasRequest.getDefaultInstance());
        assertEquals(server.getProcessMaps(), dsas.getDsasList());
        assertTrue(server.getServerInfo().getHighSlots() > 0);
    }
}
