import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import dev.lenswork.TransformedRecords;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * Times the Java client on the DSA {@code echo}, and prints {@code {"start": seconds, "read": seconds}}.
 *
 * <pre>
 * mvn -q -f clients/java package dependency:copy-dependencies
 * java -cp 'clients/java/target/classes:clients/java/target/dependency/*' benches/clients/JavaTiming.java ADDRESS ROWS
 * </pre>
 */
public final class JavaTiming {
    // Escaped, since `java FILE` reads the source in the encoding of the locale.
    private static final String TEXT = "Widerstand 4,7 k\u03a9 \"thick film\" 0603";

    private record Seconds(double start, double read) {}

    private JavaTiming() {}

    public static void main(String[] arguments) {
        if (arguments.length != 2) {
            System.err.println("usage: JavaTiming ADDRESS ROWS");
            System.exit(2);
        }
        try (var server = new TransformServer(arguments[0])) {
            // The JIT must see both the path of a call and that of a row.
            IntStream.range(0, 3).forEach(round -> time(server, 50_000));
            IntStream.range(0, 500).forEach(round -> time(server, 10));
            Seconds seconds = time(server, Integer.parseInt(arguments[1]));
            System.out.printf(Locale.ROOT, "{\"start\": %.6f, \"read\": %.6f}%n", seconds.start(), seconds.read());
        }
    }

    private static Seconds time(TransformServer server, int rows) {
        List<String> lines =
                IntStream.range(0, rows).mapToObj(row -> row + "\t" + TEXT).toList();
        var job = new Job(server);
        long began = System.nanoTime();
        long id = job.startArr("Medium", "timing", "echo", lines, "");
        long started = System.nanoTime();
        TransformedRecords records = job.getResultData(id, true);
        long read = System.nanoTime();
        if (!records.stream().map(record -> record.tabSepResult()).toList().equals(lines)) {
            throw new AssertionError("the rows that came back are not those that were sent");
        }
        return new Seconds((started - began) / 1e9, (read - started) / 1e9);
    }
}
