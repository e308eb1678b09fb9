//! Rectangles in proportion to sizes, laid out in strips that keep them near square.

/// Left, top, width and height.
pub(super) type Area = [f64; 4];

/// `sizes` are positive, and the largest comes first.
pub(super) fn lay_out(mut sizes: &[f64], [mut left, mut top, mut width, mut height]: Area) -> Vec<Area> {
    let mut areas = Vec::new();
    while !sizes.is_empty() {
        let (scale, side) = (width * height / sizes.iter().sum::<f64>(), width.min(height));
        let depth = |strip: &[f64]| strip.iter().sum::<f64>() * scale / side;
        let skew = |strip: &[f64]| {
            strip.iter().map(|size| (size * scale / depth(strip).powi(2)).ln().abs()).fold(0.0, f64::max)
        };
        let length =
            (1..sizes.len()).find(|&length| skew(&sizes[..=length]) > skew(&sizes[..length])).unwrap_or(sizes.len());
        let (strip, rest) = sizes.split_at(length);
        let (depth, mut along, is_upright) = (depth(strip), 0.0, width >= height);
        for span in strip.iter().map(|size| size * scale / depth) {
            areas.push(if is_upright { [left, top + along, depth, span] } else { [left + along, top, span, depth] });
            along += span;
        }
        let (edge, extent) = if is_upright { (&mut left, &mut width) } else { (&mut top, &mut height) };
        (*edge, *extent, sizes) = (*edge + depth, *extent - depth, rest);
    }
    areas
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn areas_are_in_proportion_and_fill_the_frame_without_overlap() {
        let sizes = [6.0, 6.0, 4.0, 3.0, 2.0, 2.0, 1.0];
        let areas = lay_out(&sizes, [0.0, 0.0, 6.0, 4.0]);
        let shared = |one: &Area, other: &Area, axis: usize| {
            (one[axis] + one[axis + 2]).min(other[axis] + other[axis + 2]) - one[axis].max(other[axis])
        };
        for (index, (area, size)) in areas.iter().zip(sizes).enumerate() {
            assert!((area[2] * area[3] - size).abs() < 1e-9 && area[0] + area[2] < 6.001 && area[1] + area[3] < 4.001);
            assert!(areas[..index].iter().all(|other| shared(area, other, 0).min(shared(area, other, 1)) < 1e-9));
        }
        assert_eq!(areas.len(), 7);
    }
}
