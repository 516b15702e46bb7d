package designfile

import (
	"strconv"
	"strings"
)

// Element is an element of a switch fabric, given by the lines that it joins.
type Element struct {
	Joins []int
	Line  int
}

func readElement(v *value) (Element, error) {
	e := Element{Line: v.line}
	if v.kind != list {
		return e, v.errorf("write an element as the list of the lines that it joins, such as [0, 1]")
	}
	for _, item := range v.items {
		number, err := strconv.Atoi(item.text)
		if err != nil || number < 0 {
			return e, item.errorf("a line of an element is a whole number from 0, not %q", item.text)
		}
		e.Joins = append(e.Joins, number)
	}
	return e, nil
}

func (t *Topology) readElements(v *value) (err error) {
	t.Elements, err = readEach(v, readElement)
	return err
}

func (e Element) yaml() string {
	numbers := make([]string, len(e.Joins))
	for i, number := range e.Joins {
		numbers[i] = strconv.Itoa(number)
	}
	return "[" + strings.Join(numbers, ", ") + "]"
}
