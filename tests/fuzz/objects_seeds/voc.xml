<annotation><object><name>a</name><polygon><x1>1</x1><y1>2</y1></polygon></object></annotation>
