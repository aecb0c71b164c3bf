package dev.lenswork;

import dev.lenswork.v1.Field;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/** What the records of one output share. */
final class Layout {
    final List<Field> fields;
    final String separator;
    private final Map<String, Integer> positions = new HashMap<>();

    Layout(List<Field> fields, String separator) {
        this.fields = fields;
        this.separator = separator.isEmpty() ? "\t" : separator;
        for (int position = 0; position < fields.size(); position++) {
            positions.putIfAbsent(fields.get(position).getName(), position);
        }
    }

    List<String> names() {
        return fields.stream().map(Field::getName).toList();
    }

    int positionOf(String name) {
        Integer position = positions.get(name);
        if (position == null) {
            throw new NoSuchElementException("there is no field `" + name + "`; the fields are " + names());
        }
        return position;
    }
}
