use dda_guest::stats::distribution::{ChiSquare, FisherF, Normal, StudentT};

use crate::{assert_close, rows};

macro_rules! agrees {
    ($key:literal, |$df:ident| $law:expr) => {
        for row in rows($key) {
            let [ref $df @ .., x, cdf, sf] = row[..] else { panic!("a short row") };
            let (law, what) = ($law, format!("{:?} at {x:e}", $law));
            assert_close(&what, &[law.cdf(x), law.sf(x)], &[cdf, sf], 1e-11);
            let point = if cdf < sf { law.quantile(cdf) } else { law.upper_quantile(sf) };
            assert_close(&what, &[point], &[x], 1e-11);
        }
    };
}

#[test]
fn agree_with_scipy_far_into_the_tails() {
    agrees!("normal", |_df| Normal);
    agrees!("t", |df| StudentT::new(df[0]));
    agrees!("chi_square", |df| ChiSquare::new(df[0]));
    agrees!("f", |df| FisherF::new(df[0], df[1]));
}

#[test]
fn agree_with_closed_forms_at_the_edge_of_the_floats() {
    let (cauchy, far) = (StudentT::new(1.0), 1e300 / std::f64::consts::PI);
    assert_close("t", &[cauchy.sf(far), cauchy.quantile(1e-300)], &[1e-300, -far], 1e-12);
    let law = ChiSquare::new(2.0);
    let (got, wanted) = ([law.sf(1400.0), law.quantile(1e-300)], [(-700.0_f64).exp(), 2e-300]);
    assert_close("chi-square", &got, &wanted, 1e-12);
}

#[test]
fn have_exact_ends_and_refuse_what_is_no_argument() {
    let (t, chi, f) = (StudentT::new(3.0), ChiSquare::new(3.0), FisherF::new(3.0, 5.0));
    let end = f64::INFINITY;
    assert_eq!([Normal.cdf(-end), t.sf(end), chi.cdf(-1.0), f.cdf(0.0), f.sf(end)], [0.0; 5]);
    assert_eq!([Normal.quantile(0.5), t.quantile(0.5), chi.quantile(0.0)], [0.0; 3]);
    assert_eq!([-Normal.quantile(0.0), t.quantile(1.0), f.upper_quantile(0.0)], [end; 3]);
    assert_eq!([Normal.cdf(0.0), t.cdf(0.0)], [0.5; 2]);
    let refused = [
        Normal.cdf(f64::NAN),
        t.quantile(1.5),
        chi.upper_quantile(f64::NAN),
        StudentT::new(0.0).sf(1.0),
        FisherF::new(1.0, f64::NAN).quantile(0.5),
    ];
    assert!(refused.iter().all(|value| value.is_nan()), "{refused:?}");
}
