package dev.lenswork;

import com.google.protobuf.UnsafeByteOperations;
import dev.lenswork.v1.FileOptions;
import dev.lenswork.v1.UploadJobRequest;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;

/** Reads a file as the parts of an upload, one at a time. */
final class FileParts implements Upload.Parts {
    private final Path file;
    private final FileOptions options;
    private final InputStream bytes;
    private boolean isFirst = true;
    private boolean hasNext = true;

    FileParts(Path file, FileOptions options) {
        this.file = file;
        this.options = options;
        try {
            // A retry would find only the rest of a pipe, and start a job without the first rows.
            if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
                throw new InvalidInputException("the input " + file + " is not a regular file");
            }
            bytes = Files.newInputStream(file);
        } catch (IOException failure) {
            throw unreadable(failure);
        }
    }

    @Override
    public boolean hasNext() {
        return hasNext;
    }

    @Override
    public UploadJobRequest next() {
        var part = UploadJobRequest.newBuilder();
        if (isFirst) {
            part.setFileOptions(options);
            isFirst = false;
        }
        try {
            part.setFile(UnsafeByteOperations.unsafeWrap(bytes.readNBytes(Upload.PART_BYTES)));
        } catch (IOException failure) {
            throw unreadable(failure);
        }
        hasNext = part.getFile().size() == Upload.PART_BYTES;
        return part.build();
    }

    @Override
    public void close() {
        try {
            bytes.close();
        } catch (IOException ignored) {
            // Nothing was written, and the job may have started: its id matters more.
        }
    }

    private InvalidInputException unreadable(IOException failure) {
        return new InvalidInputException("cannot read the input " + file + ": " + failure, failure);
    }
}
