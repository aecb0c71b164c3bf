package dev.lenswork;

import dev.lenswork.v1.Record;
import dev.lenswork.v1.UploadJobRequest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Records or lines, checked and cut into the parts of an upload. */
final class RowParts {
    /** The tag and the length of a row or a field, at most. */
    private static final int OVERHEAD_BYTES = 5;

    private final List<UploadJobRequest.Builder> parts = new ArrayList<>(List.of(UploadJobRequest.newBuilder()));
    private long lastPartBytes;
    private long rows;

    private RowParts() {}

    static Upload.Source ofLines(Iterable<String> lines) {
        var cutter = new RowParts();
        lines.forEach(cutter::addLine);
        return cutter.finish();
    }

    static Upload.Source ofRecords(Iterable<? extends List<@Nullable String>> records) {
        var cutter = new RowParts();
        records.forEach(cutter::addRecord);
        return cutter.finish();
    }

    private void addLine(String line) {
        rows++;
        Texts.required(line, () -> "line " + rows);
        partWithRoomFor(line.length()).addLines(line);
    }

    private void addRecord(@Nullable List<@Nullable String> fields) {
        rows++;
        if (fields == null) {
            throw new InvalidInputException("record " + rows + " is null");
        }
        var record = Record.newBuilder();
        long bytes = 0;
        for (String field : fields) {
            int position = record.getFieldsCount();
            if (field == null) {
                record.addFields("").addNulls(position);
            } else {
                record.addFields(Texts.required(field, () -> "field " + (position + 1) + " of record " + rows));
                bytes += field.length();
            }
        }
        partWithRoomFor(bytes + (long) OVERHEAD_BYTES * fields.size()).addRecords(record);
    }

    /** A character counts as one byte, so a part may have three times its share. That is still small enough. */
    private UploadJobRequest.Builder partWithRoomFor(long bytes) {
        if (lastPartBytes > 0 && lastPartBytes + bytes > Upload.PART_BYTES) {
            parts.add(UploadJobRequest.newBuilder());
            lastPartBytes = 0;
        }
        lastPartBytes += OVERHEAD_BYTES + bytes;
        return parts.get(parts.size() - 1);
    }

    private Upload.Source finish() {
        List<UploadJobRequest> built =
                parts.stream().map(UploadJobRequest.Builder::build).toList();
        return () -> new Cursor(built.iterator());
    }

    private record Cursor(Iterator<UploadJobRequest> parts) implements Upload.Parts {
        @Override
        public boolean hasNext() {
            return parts.hasNext();
        }

        @Override
        public UploadJobRequest next() {
            return parts.next();
        }
    }
}
