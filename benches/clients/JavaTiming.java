import dev.lenswork.Job;
import dev.lenswork.TransformServer;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Scanner;

/**
 * Times the Java client against the server that its argument names. For each line {@code DSA FILE} on its input, it
 * sends the file's lines, reads the result's, and prints the seconds and their number.
 */
public final class JavaTiming {
    private JavaTiming() {}

    public static void main(String[] arguments) throws IOException {
        try (var server = new TransformServer(arguments[0]);
                var commands = new Scanner(System.in, StandardCharsets.UTF_8)) {
            while (commands.hasNext()) {
                String dsa = commands.next();
                List<String> lines =
                        Files.readAllLines(Path.of(commands.nextLine().strip()));
                var job = new Job(server);
                long began = System.nanoTime();
                long id = job.startArr("Medium", "timing", dsa, lines.subList(1, lines.size()), "");
                int rows = job.getResultData(id, true).stream()
                        .map(record -> record.tabSepResult())
                        .toList()
                        .size();
                System.out.printf(Locale.ROOT, "%.6f %d%n", (System.nanoTime() - began) / 1e9, rows);
            }
        }
    }
}
