import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.lenswork.Input;
import dev.lenswork.Job;
import dev.lenswork.LensworkException;
import dev.lenswork.Priority;
import dev.lenswork.TransformServer;
import dev.lenswork.TransformedRecord;
import dev.lenswork.TransformedRecords;
import dev.lenswork.v1.ErrorReason;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class InputTest {
    private static final List<String> PIECES =
            List.of("a", "Z", "7", " ", "\t", "\n", "\r", "\"", ",", "\\", "\0", "=", "é", "电", "🔩", "\uFEFF", "null");

    @AutoClose
    final TransformServer server = Checks.realServer();

    final Job job = new Job(server);

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6, 7, 8})
    void anyRecordsComeBackAsTheyWent(int seed) {
        var random = new Random(seed);
        List<List<String>> rows = Stream.generate(() -> Arrays.asList(randomField(random), randomField(random)))
                .limit(random.nextInt(1500))
                .toList();
        TransformedRecords records = server.run("echo", rows);

        assertEquals(rows, records.stream().map(TransformedRecord::values).toList());
        List<String> ids = Checks.ids(records);
        ids.stream()
                .filter(id -> id != null)
                .forEach(id -> assertSame(records.items().get(ids.indexOf(id)), records.item(id)));
        try (var streamed = job.setReadAgain(true).streamResultData(records.jobId(), false)) {
            assertEquals(records.items(), streamed.toList());
        }
    }

    private static String randomField(Random random) {
        if (random.nextInt(10) == 0) {
            return null;
        }
        String text = random.ints(random.nextInt(6), 0, PIECES.size())
                .mapToObj(PIECES::get)
                .collect(Collectors.joining());
        return text.repeat(random.nextInt(200) == 0 ? 40_000 : 1);
    }

    @Test
    void arraysAreListsByAnotherName() {
        long records = job.start("low", null, "echo", new String[][] {{"1", null}}, null);
        long lines = job.startArr(Priority.HIGH, "", "echo", new String[] {"2\tb"}, "");
        long query = job.startDb("Medium", "", "query", "x|y|z".split("\\|"), "");
        assertEquals(
                "{id=1, text=null}", job.getResultData(records, true).item(1).toString());
        assertEquals("b", job.getResultData(lines, true).item(2).get("text"));
        assertEquals("x\ty\tz", job.getResultData(query, true).item("x").tabSepResult());
    }

    @Test
    void theSourceIsReadOnceAndMayThenChange() {
        List<String> row = new ArrayList<>(List.of("1", "first"));
        Input input = Input.records(Stream.of(row)::iterator);
        row.set(1, "second");
        for (int run = 0; run < 2; run++) {
            assertEquals("first", server.run("echo", input, null).item(1).get("text"));
        }
    }

    @Test
    void aRowMayBeLargerThanAPartOrAChunk() {
        String text = "电".repeat(2_000_000);
        assertTrue(text.equals(
                server.run("echo", List.of(List.of("1", text))).item(1).get("text")));
    }

    @Test
    void aRowBeyondTheServersLimitIsRefused() {
        var failure = assertThrows(
                LensworkException.class, () -> job.start("echo", Input.lines(List.of("x".repeat(65 << 20)))));
        assertEquals(ErrorReason.ERROR_REASON_LIMIT_EXCEEDED, failure.reason(), failure.getMessage());
    }

    @Test
    void aLargeInputIsRefusedWithTheServersReason() {
        var input = Input.lines(Collections.nCopies(100, "x".repeat(1 << 20)));
        var failure = assertThrows(LensworkException.class, () -> job.start("ecko", input));
        assertEquals(ErrorReason.ERROR_REASON_DSA_NOT_FOUND, failure.reason());
    }

    @Test
    void textThatCannotBeSentIsRefusedWithItsPlace() {
        Checks.assertRefused(
                "field 2 of record 1 is not Unicode: character 3",
                () -> Input.records(new String[][] {{"1", "🔩\uD83D"}}));
        Checks.assertRefused("line 2 is not Unicode: character 1", () -> Input.lines(List.of("a", "\uDD29\uD83D")));
        Checks.assertRefused("line 2 is null", () -> Input.lines(Arrays.asList("a", null)));
        Checks.assertRefused("record 1 is null", () -> Input.records(new String[][] {null}));
        Checks.assertRefused("query parameter 2 is null", () -> Input.query(Arrays.asList("a", null)));
        Checks.assertRefused("the parameter category is not Unicode", () -> job.setParam("category", "\uD83D"));
    }

    @ParameterizedTest
    @ValueSource(ints = {-1, 0, 1})
    void aFileIsWholeWhereverItsLastPartEnds(int beyond) throws IOException {
        String head = "text,id\nfirst,1\n";
        String text = "x".repeat((2 << 20) + beyond - head.length() - ",2".length());
        var records = server.run("echo", Files.writeString(folder.resolve("rows.csv"), head + text + ",2"));
        assertEquals(List.of("1", "2"), Checks.ids(records));
        assertTrue(text.equals(records.item(2).get("text")));
    }

    @Test
    void aFileMayHaveAnotherEncoding() throws IOException {
        Path file =
                Files.writeString(folder.resolve("rows.csv"), "id;text\n1;Größe €", Charset.forName("windows-1252"));
        assertEquals(
                "Größe €",
                server.run("echo", Input.file(file, "windows-1252", null), null)
                        .item(1)
                        .get("text"));
    }

    @Test
    void whatIsNoFileIsRefused() {
        Checks.assertRefused(
                "absent.csv: java.nio.file.NoSuchFile", () -> server.run("echo", folder.resolve("absent.csv")));
        Checks.assertRefused("is not a regular file", () -> server.run("echo", folder));
    }
}
