import dev.lenswork.Input;
import dev.lenswork.Job;
import dev.lenswork.LensworkException;
import dev.lenswork.TransformServer;
import java.nio.file.Path;

/** Sends a file that is larger than the heap, and reads it back: first whole, and then as a stream. */
public final class SmallHeap {
    private SmallHeap() {}

    public static void main(String[] arguments) {
        try (var server = new TransformServer(arguments[0])) {
            var job = new Job(server).setReadAgain(true);
            long id = job.start("echo", Input.file(Path.of(arguments[1])));
            try {
                System.out.println(job.getResultData(id, true));
            } catch (LensworkException failure) {
                System.out.println(failure.reason());
            }
            try (var records = job.streamResultData(id, true)) {
                System.out.println(records.count());
            }
        }
    }
}
